// A GPU's context, and owners of what is made in it.
#pragma once

#include "cuda/driver.hpp"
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
  context(int index, std::size_t table_slot, handle supplied);

  handle get() {
    handle known = handle_.load(std::memory_order_acquire);
    return known != nullptr ? known : retain();
  }
  /// Raises the size of each thread's stack to at least `bytes`.
  void reserve_stack(std::size_t bytes);

  const std::size_t slot;
  const int device; ///< The `CUdevice`.
  const device_properties properties;

private:
  handle retain();

  std::mutex mutex_;
  std::atomic<handle> handle_;
};

/// Makes a context current, and restores the caller's. A thread that had none keeps this one, as it would
/// with CUDA's runtime, which makes the next call cheaper.
class context_scope {
public:
  explicit context_scope(handle wanted) {
    driver.cuCtxGetCurrent(&previous_);
    if (previous_ == wanted)
      previous_ = nullptr;
    else
      driver.cuCtxSetCurrent(wanted);
  }
  explicit context_scope(context& wanted) : context_scope(wanted.get()) {}
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    if (previous_ != nullptr)
      driver.cuCtxSetCurrent.unchecked(previous_);
  }

private:
  handle previous_ = nullptr;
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
