#include "cuda/per_thread_order.hpp"

#include "cuda/stream_capture.hpp"
#include "device/foreign_capture.hpp"

#include <atomic>

namespace kernelc::detail::cuda {
namespace {

/// Unlike a `std::thread::id`, never that of a thread which has ended.
std::uint64_t thread_number() noexcept {
  static constinit std::atomic<std::uint64_t> last = 0;
  static thread_local const std::uint64_t mine = ++last;
  return mine;
}

} // namespace

per_thread_order::per_thread_order(context& owner)
    : barrier_(owner, driver.cuEventDestroy), last_thread_(thread_number()) {}

std::unique_lock<std::mutex> per_thread_order::continue_here() {
  std::unique_lock lock(mutex_);
  // Work that is captured does not run now, so it has nothing to follow.
  if (last_thread_ == thread_number() || capture_status_of(per_thread_stream()).state != capture_status::none)
    return lock;
  if (const capture_status status = capture_status_of(legacy_stream()); status.state != capture_status::none)
    refuse_captured_stream(status);
  if (barrier_.get() == nullptr) {
    handle made = nullptr;
    driver.cuEventCreate(&made, event_disable_timing);
    barrier_.set(made);
  }
  driver.cuEventRecord(barrier_.get(), legacy_stream());
  last_thread_ = thread_number();
  return lock;
}

handle per_thread_order::stream_behind_all() {
  const std::lock_guard lock(mutex_);
  return last_thread_ == thread_number() ? per_thread_stream() : legacy_stream();
}

} // namespace kernelc::detail::cuda
