// A thread that faults may be anywhere, on any stack, and may call little. So it only waits, while a thread
// of the runtime's, the *fetcher*, talks to the device. All that waits here is safe in a signal handler.
#pragma once

#include "device/stream_state.hpp"
#include "residency/tracked/signal_delay.hpp"

#include <atomic>
#include <cstdint>

namespace kernelc::detail {

/// Starts the thread, unless it runs. Whenever it has no request, it calls `idle_work` until that returns
/// false.
void start_fetcher(bool (*idle_work)() noexcept);

void run_on_fetcher(void (*work)(void*), void* context);

/// Waits for `work`, and passes on what it throws. It may not wait for a `block_lock`.
template <class Work>
void run_on_fetcher(Work work) {
  run_on_fetcher([](void* context) { (*static_cast<Work*>(context))(); }, &work);
}

/// The fetcher's own stream on a device. For the fetcher alone.
stream_state& fetching_stream(device_state& device);

/// A mutex that knows its holder, and whether a thread waits for it.
class block_lock {
public:
  void lock() noexcept {
    if (!try_lock())
      wait_and_lock();
  }
  bool try_lock() noexcept {
    if (is_locked_.exchange(1) != 0)
      return false;
    holder_.store(__builtin_thread_pointer(), std::memory_order_relaxed);
    return true;
  }
  void unlock() noexcept {
    holder_.store(nullptr, std::memory_order_relaxed);
    is_locked_ = 0;
    if (is_wanted())
      wake_waiter();
  }

  bool is_held_here() const noexcept {
    return holder_.load(std::memory_order_relaxed) == __builtin_thread_pointer();
  }
  bool is_wanted() const noexcept { return waiters_.load() != 0; }
  /// In a child of `fork`, where the other threads are gone.
  void reset() noexcept {
    is_locked_ = waiters_ = 0;
    holder_ = nullptr;
  }

private:
  void wait_and_lock() noexcept;
  void wake_waiter() noexcept;

  std::atomic<std::uint32_t> is_locked_ = 0;
  std::atomic<std::uint32_t> waiters_ = 0;
  std::atomic<const void*> holder_ = nullptr;
};

/// Takes the lock, unless this thread is interrupting its own work on the block.
class block_guard {
public:
  explicit block_guard(block_lock& lock) noexcept : lock_(lock.is_held_here() ? nullptr : &lock) {
    if (lock_ != nullptr)
      lock_->lock();
  }
  block_guard(const block_guard&) = delete;
  block_guard& operator=(const block_guard&) = delete;
  ~block_guard() {
    if (lock_ != nullptr)
      lock_->unlock();
  }

private:
  signal_delay delay_;
  block_lock* lock_;
};

} // namespace kernelc::detail
