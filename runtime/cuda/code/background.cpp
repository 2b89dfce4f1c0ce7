// The JIT compiler must not be running when the process exits, since its library's destructors would pull its
// state away. It may be loaded after any `atexit` handler of ours was registered, and so be destroyed first.
// But a thread's `thread_local`s are destroyed before all of those, so each thread that has asked for work
// withdraws it when it ends or calls `exit`.
#include "cuda/code/background.hpp"

#include "base/fork.hpp"
#include "base/hand_over.hpp"
#include "base/thread_pool.hpp"

#include <kernelc/detail/specialization.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace kernelc::detail::cuda {
namespace {

class background {
public:
  static background& instance() {
    return immortal([] { return new background; });
  }

  bool add(background_job job) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || is_stopped_ || queue_.size() == queue_size)
      return false;
    if (!has_thread_) {
      queue_.reserve(queue_size);
      start_thread("kernelc-jit", [this] { serve(); }).detach();
      has_thread_ = true;
      std::atexit([] { instance().withdraw(true); });
    }
    queue_.push_back({std::move(job), std::this_thread::get_id()});
    changed_.notify_all();
    return true;
  }

  /// Drops the calling thread's jobs, or everyone's for good, and waits if one of them is running.
  void withdraw(bool is_final) {
    if (is_forked())
      return;
    const auto is_affected = [&](std::thread::id asker) {
      return asker != std::thread::id() && (is_final || asker == std::this_thread::get_id());
    };
    std::unique_lock lock(mutex_);
    is_stopped_ = is_stopped_ || is_final;
    std::erase_if(queue_, [&](const request& item) { return is_affected(item.asker); });
    changed_.notify_all();
    changed_.wait(lock, [&] { return !is_affected(running_for_); });
  }

  void wait_until_idle() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_.empty() && running_for_ == std::thread::id(); });
  }

private:
  static constexpr std::size_t queue_size = 64;

  struct request {
    background_job job;
    std::thread::id asker;
  };

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return !queue_.empty(); });
      background_job job = std::move(queue_.front().job);
      running_for_ = queue_.front().asker;
      queue_.erase(queue_.begin());
      lock.unlock();
      job.run(job.subject.get(), job.argument);
      job = {};
      lock.lock();
      running_for_ = {};
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<request> queue_;
  std::thread::id running_for_;
  bool has_thread_ = false;
  bool is_stopped_ = false;
};

constinit thread_local bool is_thread_ending = false;

struct withdraw_at_thread_exit {
  ~withdraw_at_thread_exit() {
    is_thread_ending = true;
    background::instance().withdraw(false);
  }
};

} // namespace

bool run_in_background(background_job job) noexcept {
  if (is_thread_ending)
    return false;
  try {
    static thread_local const withdraw_at_thread_exit guard;
    return background::instance().add(std::move(job));
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace kernelc::detail::cuda

void kernelc::detail::wait_for_specialization() {
  check_not_forked();
  cuda::background::instance().wait_until_idle();
}
