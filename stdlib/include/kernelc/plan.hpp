// Graphs of array operations, built once and replayed.
#pragma once

#include <kernelc/plans/builtins.hpp>
#include <kernelc/plans/operation.hpp>
#include <kernelc/plans/value.hpp>
#include <kernelc/stream.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace kernelc::plans {

/// All that its outputs are computed from, with memory assigned and the launches captured as a graph. It
/// belongs to the device that was current when it was made, and serves one thread at a time.
class plan {
public:
  explicit plan(const std::vector<value>& outputs);
  plan(plan&&) noexcept;
  plan& operator=(plan&&) noexcept;
  ~plan();

  /// Copies a contiguous range, in host or device memory, to an input. It stays until it is set again.
  template <class Range>
  void set(const value& input, const Range& range) {
    set_elements(input, detail::elements_of(range));
  }

  /// Runs on the current stream and waits.
  void run();
  /// Errors surface when the stream is synchronised. `set`, `get` and later runs wait for this one.
  void run_async(const stream& on = current_stream());

  /// A host copy of an output, as of the last run.
  template <element T>
  [[nodiscard]] std::vector<T> get(const value& output) const {
    std::vector<T> result(output.type().size());
    copy_out(output, dtype_of<T>, result.data());
    return result;
  }

  /// The device memory of an input or an output, for kernels to use in place. An input then counts as set.
  template <element T>
  [[nodiscard]] std::span<T> data(const value& which) {
    return {static_cast<T*>(expose(which, dtype_of<T>)), which.type().size()};
  }

  /// The device memory that the plan allocated, which leaves out constants.
  [[nodiscard]] std::size_t bytes() const;

private:
  struct state;
  [[nodiscard]] state& self() const;
  void set_elements(const value& input, detail::plan_elements elements);
  void copy_out(const value& output, dtype type, void* destination) const;
  void* expose(const value& which, dtype type);

  std::unique_ptr<state> state_;
};

/// Computes, once, a value that depends on no `input`.
template <element T>
std::vector<T> evaluate(const value& output) {
  plan once({output});
  once.run();
  return once.get<T>(output);
}

} // namespace kernelc::plans
