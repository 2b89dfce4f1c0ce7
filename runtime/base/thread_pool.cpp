#include "base/thread_pool.hpp"

#include "base/hand_over.hpp"

#include <kernelc/error.hpp>

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <system_error>
#include <utility>

namespace kernelc::detail {
namespace {

class thread_pool {
public:
  void run(unsigned helpers, void (*work)(void*) noexcept, void* context) {
    job offered{work, context, helpers};
    {
      const std::lock_guard lock(mutex_);
      grow(helpers);
      offered.next = std::exchange(jobs_, &offered);
    }
    // Each helper wakes the next two, which keeps the system calls off this thread.
    offer_.notify_one();
    work(context);

    std::unique_lock lock(mutex_);
    job** link = &jobs_;
    while (*link != &offered)
      link = &(*link)->next;
    *link = offered.next;
    finished_.wait(lock, [&] { return offered.running == 0; });
  }

private:
  struct job {
    void (*work)(void*) noexcept;
    void* context;
    unsigned wanted;
    unsigned running = 0;
    job* next = nullptr;
  };

  void grow(unsigned helpers) noexcept {
    try {
      for (; threads_ < helpers; ++threads_)
        start_thread("kernelc-pool", [this] { serve(); }).detach();
    } catch (const std::exception&) {
      return; // The caller does the work with the threads that there are.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      job* taken = jobs_;
      while (taken != nullptr && taken->wanted == 0)
        taken = taken->next;
      if (taken == nullptr) {
        offer_.wait(lock);
        continue;
      }
      const unsigned to_wake = std::min(--taken->wanted, 2U);
      ++taken->running;
      lock.unlock();
      for (unsigned woken = 0; woken < to_wake; ++woken)
        offer_.notify_one();
      taken->work(taken->context);
      lock.lock();
      taken->wanted = 0; // No task is left.
      if (--taken->running == 0)
        finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable offer_;
  std::condition_variable finished_;
  job* jobs_ = nullptr;
  unsigned threads_ = 0;
};

} // namespace

unsigned core_count() noexcept {
  static const unsigned count = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
      return static_cast<unsigned>(CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
  }();
  return count;
}

std::thread start_thread(const char* name, std::function<void()> work) {
  // A new thread inherits the mask, and must not take signals that the application waits for.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF})
    sigdelset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
      &previous, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  try {
    return std::thread([name, work = std::move(work)] {
      pthread_setname_np(pthread_self(), name);
      work();
    });
  } catch (const std::system_error& cause) {
    throw error(std::string("cannot start a thread: ") + cause.what());
  }
}

void run_together(unsigned threads, void (*work)(void*) noexcept, void* context) {
  threads = std::min(threads, core_count());
  if (threads <= 1)
    work(context);
  else
    immortal([] { return new thread_pool; }).run(threads - 1, work, context);
}

} // namespace kernelc::detail
