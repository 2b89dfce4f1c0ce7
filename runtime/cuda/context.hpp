// A GPU's context, and owners of what is made in it.
#pragma once

#include "cuda/driver.hpp"
#include "cuda/loading_gate.hpp"
#include "cuda/stack_reservation.hpp"
#include "device/device_state.hpp"

#include <atomic>
#include <cassert>
#include <mutex>

namespace kernelc::detail::cuda {

/// Lives as long as the process.
class context {
public:
  /// Without `supplied`, the primary context, which is retained on first use: that takes a quarter of a
  /// second.
  context(int index, std::size_t position, handle supplied);

  handle get() {
    handle known = handle_.load(std::memory_order_acquire);
    return known != nullptr ? known : retain();
  }
  bool is_started() const noexcept { return handle_.load(std::memory_order_acquire) != nullptr; }
  /// Applies `KERNELC_PRINTF`, the first time. Comes before code is loaded; the context must be current.
  void size_print_buffer();

  const std::size_t table_position;
  const int device; ///< The `CUdevice`.
  const device_properties properties;
  stack_reservation stacks;
  loading_gate gate;

private:
  handle retain();

  std::mutex mutex_;
  std::atomic<handle> handle_;
  bool is_print_buffer_sized_ = false;
};

/// Makes a context current, and restores the caller's. A thread that had none keeps this one, as it would
/// with CUDA's runtime, which makes the next call cheaper. This is enough for a launch of code that is
/// loaded.
class current_context {
public:
  explicit current_context(handle wanted) {
    driver.cuCtxGetCurrent(&previous_);
    if (previous_ == wanted)
      previous_ = nullptr;
    else
      driver.cuCtxSetCurrent(wanted);
  }
  current_context(const current_context&) = delete;
  current_context& operator=(const current_context&) = delete;
  ~current_context() {
    if (previous_ != nullptr)
      driver.cuCtxSetCurrent.unchecked(previous_);
  }

private:
  handle previous_ = nullptr;
};

/// Stands around every other use of the driver.
///
/// While another library captures a graph, the driver by default forbids all threads to allocate, load code
/// or ask about events, in case the graph depends on that. No graph depends on kernelc's doing so, so the
/// scope also lifts that ban for this thread.
class context_scope : current_context {
public:
  explicit context_scope(handle wanted) : current_context(wanted) {
    driver.cuThreadExchangeStreamCaptureMode.unchecked(&capture_mode_);
  }
  explicit context_scope(context& wanted) : context_scope(wanted.get()) {}
  ~context_scope() {
    if (capture_mode_ != capture_relaxed)
      driver.cuThreadExchangeStreamCaptureMode.unchecked(&capture_mode_);
  }

private:
  int capture_mode_ = capture_relaxed;
};

using destroy_function = driver_function<result(handle)>;

/// Ignores failures: they mean that the context is lost, and the object with it.
void destroy(context& owner, const destroy_function& function, handle object) noexcept;

/// Owns a stream, an event, a module or a graph.
class owned {
public:
  owned(context& owner, const destroy_function& function) noexcept : owner_(owner), destroy_(function) {}
  owned(const owned&) = delete;
  owned& operator=(const owned&) = delete;
  ~owned() {
    if (handle_ != nullptr)
      destroy(owner_, destroy_, handle_);
  }

  context& owner() const noexcept { return owner_; }
  handle get() const noexcept { return handle_; }
  /// Takes over `object`; there must be none yet.
  void set(handle object) noexcept {
    assert(handle_ == nullptr);
    handle_ = object;
  }

private:
  context& owner_;
  const destroy_function& destroy_;
  handle handle_ = nullptr;
};

} // namespace kernelc::detail::cuda
