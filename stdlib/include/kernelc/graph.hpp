// Work that is recorded once and replayed at the cost of one launch.
#pragma once

#include <kernelc/stream.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace kernelc {
namespace detail {
class graph_state;
} // namespace detail

/// The launches, asynchronous copies and fills that a function enqueued, in order. It keeps the values of
/// their arguments, and keeps alive the buffers that these refer to.
class graph {
public:
  /// Calls `enqueue`, and captures what it enqueues on this thread instead of running it. Whatever would
  /// wait, or bring a result back to the host, throws `error`.
  template <class F>
    requires std::is_invocable_v<F&>
  explicit graph(F enqueue) : graph([](void* function) { (*static_cast<F*>(function))(); }, &enqueue) {}
  graph(graph&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  graph& operator=(graph&& other) noexcept {
    graph taken(std::move(other));
    std::swap(state_, taken.state_);
    return *this;
  }
  ~graph();

  /// Replays, and synchronises `on`.
  void run(const stream& on = current_stream()) const;
  /// Enqueues a replay. Those of one graph never overlap. Errors surface at `on.synchronize()`.
  void run_async(const stream& on = current_stream()) const;

  /// Enqueues a copy of `values`, from host or device, over `captured`: a buffer of the same size that the
  /// graph uses. Later replays on that stream see them.
  template <class Captured, class Values>
  void set_input(Captured&& captured, const Values& values, const stream& on = current_stream()) const {
    const std::span target(captured);
    const std::span<const typename decltype(target)::element_type> source(values);
    set_bytes(std::as_writable_bytes(target), std::as_bytes(source), on);
  }

private:
  graph(void (*enqueue)(void*), void* function);
  void set_bytes(std::span<std::byte> captured, std::span<const std::byte> values, const stream& on) const;

  detail::graph_state* state_;
};

} // namespace kernelc
