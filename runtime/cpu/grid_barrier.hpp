// Where the blocks of a grid meet in `sync_grid`, each on a thread of its own.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace kernelc::detail::cpu {

/// Unlike with `std::barrier`, one thread can drop many blocks that have never started.
class grid_barrier {
public:
  explicit grid_barrier(std::uint64_t blocks) : running_(blocks) {}

  void arrive_and_wait() {
    std::unique_lock lock(mutex_);
    const std::uint64_t phase = phase_;
    ++waiting_;
    open_if_complete();
    opened_.wait(lock, [&] { return phase_ != phase; });
  }

  /// From now on, these count as arrived.
  void drop(std::uint64_t blocks) {
    const std::lock_guard lock(mutex_);
    running_ -= blocks;
    open_if_complete();
  }

private:
  void open_if_complete() {
    if (waiting_ != running_)
      return;
    waiting_ = 0;
    ++phase_;
    opened_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable opened_;
  std::uint64_t running_;
  std::uint64_t waiting_ = 0;
  std::uint64_t phase_ = 0;
};

} // namespace kernelc::detail::cpu
