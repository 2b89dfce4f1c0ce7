#include "residency/tracked/fetcher.hpp"

#include "base/fork.hpp"
#include "base/limits.hpp"
#include "base/thread_pool.hpp"
#include "device/current.hpp"
#include "residency/tracked/pages.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <cerrno>
#include <exception>
#include <mutex>

namespace kernelc::detail {
namespace {

using futex_word = std::atomic<std::uint32_t>;

/// Waking a thread takes about as long as a small fetch, so each side looks for a while before it sleeps.
constexpr int looks_before_sleep = 300;
/// How long a fault inside the driver is given, before it is taken to have locked the fetcher out.
constexpr timespec driver_patience{.tv_sec = 3, .tv_nsec = 0};

struct request {
  void (*work)(void*);
  void* context;
  request* next = nullptr;
  std::exception_ptr failure{};
  futex_word is_done = 0;
};

constinit std::atomic<request*> requests = nullptr;
constinit futex_word request_count = 0;
constinit thread_local bool is_fetcher = false;

void wake(futex_word* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

bool is_called_by_driver() {
  bool is_found = false;
  const auto look_at = [](_Unwind_Context* frame, void* result) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    *static_cast<bool*>(result) = is_driver_code(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
    return *static_cast<bool*>(result) ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(look_at, &is_found);
  return is_found;
}

void wait_while(futex_word& word, std::uint32_t value) {
  for (int looks = 0; looks < looks_before_sleep && word.load() == value; ++looks)
    sched_yield();
  while (word.load() == value)
    if (syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, is_fetcher ? nullptr : &driver_patience) != 0 &&
        errno == ETIMEDOUT && is_called_by_driver())
      end_process(
          "a CUDA call touched a heap block whose contents are on the device, and they cannot be fetched "
          "while it runs. Call kernelc::to_host on that memory first");
}

void serve(request& asked) {
  try {
    asked.work(asked.context);
  } catch (...) {
    asked.failure = std::current_exception();
  }
  futex_word* const is_done = &asked.is_done;
  *is_done = 1; // The request may be gone from here on.
  wake(is_done);
}

[[noreturn]] void serve_requests(bool (*idle_work)() noexcept) {
  is_fetcher = true;
  for (;;) {
    const std::uint32_t seen = request_count.load();
    request* asked = requests.exchange(nullptr);
    if (asked == nullptr && !idle_work())
      wait_while(request_count, seen);
    while (asked != nullptr)
      serve(*std::exchange(asked, asked->next));
  }
}

} // namespace

void start_fetcher(bool (*idle_work)() noexcept) {
  static const bool is_started =
      (start_thread("kernelc-fetch", [=] { serve_requests(idle_work); }).detach(), true);
  static_cast<void>(is_started);
}

void run_on_fetcher(void (*work)(void*), void* context) {
  if (is_fetcher)
    return work(context);
  check_not_forked();
  request asked{work, context, requests.load()};
  while (!requests.compare_exchange_weak(asked.next, &asked)) {
  }
  ++request_count;
  wake(&request_count);
  wait_while(asked.is_done, 0);
  if (asked.failure)
    std::rethrow_exception(asked.failure);
}

stream_state& fetching_stream(device_state& device) {
  static constinit std::array<stream*, max_devices> streams{};
  stream*& known = streams[device.table_position];
  if (known == nullptr)
    known = new stream(make_stream(device, {.blocking = false}));
  return state_of(*known);
}

void block_lock::wait_and_lock() noexcept {
  ++waiters_;
  while (!try_lock())
    wait_while(is_locked_, 1);
  --waiters_;
}

void block_lock::wake_waiter() noexcept { wake(&is_locked_); }

} // namespace kernelc::detail
