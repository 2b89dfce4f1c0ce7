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
#include <tuple>
#include <vector>

namespace kernelc::detail::cuda {
namespace {

class background {
public:
  static background& instance() {
    return immortal([] { return new background; });
  }

  bool add(const std::weak_ptr<const void>& owner, background_task& task, urgency when) {
    const std::lock_guard lock(mutex_);
    if (is_stopped_ || requests_.size() == most_requests)
      return false;
    if (threads_ == 0) {
      requests_.reserve(most_requests);
      add_thread();
      std::atexit([] { instance().withdraw(true); });
    }
    requests_.push_back({owner, &task, when, std::this_thread::get_id(), ++last_id_});
    changed_.notify_all();
    return true;
  }

  /// Drops the calling thread's tasks, or everyone's for good, and waits for the steps that are running.
  void withdraw(bool is_final) {
    if (is_forked())
      return;
    std::unique_lock lock(mutex_);
    is_stopped_ = is_stopped_ || is_final;
    // A thread that comes to such a request removes it.
    for (request& item : requests_)
      item.is_withdrawn = item.is_withdrawn || is_final || item.asker == std::this_thread::get_id();
    changed_.wait(lock, [&] { return std::ranges::none_of(requests_, &request::is_withdrawn); });
  }

  void wait_until_idle() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return requests_.empty(); });
  }

private:
  static constexpr std::size_t most_requests = 256;

  struct request {
    std::weak_ptr<const void> owner;
    background_task* task;
    urgency when;
    std::thread::id asker;
    std::uint64_t id;
    bool is_running = false;
    bool is_withdrawn = false;
  };

  void add_thread() {
    start_thread("kernelc-jit", [this] { serve(); }).detach();
    ++threads_;
  }

  /// One thread is kept spare, so that a launch never has to start another.
  void keep_a_thread_spare() {
    const auto running = std::ranges::count(requests_, true, &request::is_running);
    try {
      if (running == threads_ && threads_ < background_threads())
        add_thread();
    } catch (const std::exception&) {
      return; // The tasks take turns on the threads that there are.
    }
  }

  request* next_request() {
    const auto first = std::ranges::min_element(requests_, {}, [](const request& item) {
      return std::tuple(item.is_running, !item.is_withdrawn, item.when);
    });
    return first != requests_.end() && !first->is_running ? &*first : nullptr;
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return next_request() != nullptr; });
      request& taken = *next_request();
      const std::uint64_t id = taken.id;
      const auto position = [&] { return std::ranges::find(requests_, id, &request::id); };
      background_task& task = *taken.task;
      std::shared_ptr<const void> owner = taken.owner.lock();
      taken.is_running = true;
      bool has_more = false;
      if (owner && !taken.is_withdrawn) {
        keep_a_thread_spare();
        lock.unlock();
        has_more = task.step();
        lock.lock();
      }
      has_more = has_more && !position()->is_withdrawn;
      if (owner && !has_more)
        task.is_queued.store(false, std::memory_order_release);
      // This may be the last owner, whose end unloads code.
      lock.unlock();
      owner.reset();
      lock.lock();
      if (has_more)
        position()->is_running = false;
      else
        requests_.erase(position());
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<request> requests_;
  std::uint64_t last_id_ = 0;
  unsigned threads_ = 0;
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

void run_in_background(const std::weak_ptr<const void>& owner, background_task& task, urgency when) noexcept {
  if (is_thread_ending || task.is_queued.exchange(true, std::memory_order_acquire))
    return;
  try {
    static thread_local const withdraw_at_thread_exit guard;
    if (!background::instance().add(owner, task, when))
      task.is_queued = false;
  } catch (const std::exception&) {
    task.is_queued = false;
  }
}

unsigned background_threads() noexcept {
  static const unsigned count = std::clamp(core_count() / 2, 1U, 8U);
  return count;
}

} // namespace kernelc::detail::cuda

void kernelc::detail::wait_for_specialization() {
  check_not_forked();
  cuda::background::instance().wait_until_idle();
}
