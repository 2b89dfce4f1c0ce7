#pragma once

#include "base/tracked_heap.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace kernelc::detail {

/// Keeps the program's signal handlers off this thread while it lasts. One of them may touch a tracked block,
/// and fetching that needs the locks which the thread holds. Costs nothing in a program without handlers.
class signal_delay {
public:
  signal_delay() noexcept {
    const std::uint64_t handled =
        tracked_heap != nullptr ? tracked_heap->handled_signals->load(std::memory_order_relaxed) : 0;
    std::uint64_t before = 0;
    if (handled != 0 && syscall(SYS_rt_sigprocmask, SIG_BLOCK, &handled, &before, sizeof handled) == 0)
      blocked_ = handled & ~before;
  }
  signal_delay(const signal_delay&) = delete;
  signal_delay& operator=(const signal_delay&) = delete;
  ~signal_delay() {
    if (blocked_ != 0)
      syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &blocked_, nullptr, sizeof blocked_);
  }

private:
  std::uint64_t blocked_ = 0;
};

} // namespace kernelc::detail
