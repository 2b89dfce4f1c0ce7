// The threads that run the JIT compiler for launches that do not wait for it.
#pragma once

#include <atomic>
#include <memory>

namespace kernelc::detail::cuda {

class background_task {
public:
  /// Compiles at most one thing, since a process that exits waits for it. True if there is more to do.
  virtual bool step() noexcept = 0;

  /// It is waiting or running. A task is dropped, with work left, when the thread that asked for it ends.
  std::atomic<bool> is_queued = false;

protected:
  ~background_task() = default;
};

enum class urgency { soon, when_idle };

/// Does nothing if the task is queued already, the queue is full or the process is exiting. `owner` keeps the
/// task alive. Allocates nothing but the first thread.
void run_in_background(const std::weak_ptr<const void>& owner, background_task& task, urgency when) noexcept;

/// How many tasks can run at once.
unsigned background_threads() noexcept;

} // namespace kernelc::detail::cuda
