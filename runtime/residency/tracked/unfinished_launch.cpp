#include "residency/tracked/unfinished_launch.hpp"

#include "base/fork.hpp"
#include "device/live_streams.hpp"
#include "residency/tracked/pages.hpp"
#include "residency/tracked/signal_delay.hpp"

#include <cerrno>
#include <utility>

namespace kernelc::detail {
namespace {

void wait_for(std::uint64_t stream) {
  for (const std::shared_ptr<fence>& pending : pending_work_of(stream))
    pending->wait();
}

} // namespace

void unfinished_launch::leave_on(stream_state& stream) {
  stream.note_unawaited();
  if (const std::uint64_t earlier = std::exchange(stream_id, stream.id); earlier != 0 && earlier != stream.id)
    wait_for(earlier);
}

void upload_throttle::add(stream_state& stream, std::size_t bytes) {
  constexpr std::size_t bytes_per_fence = std::size_t{1} << 20;
  if ((bytes_ += bytes) < bytes_per_fence)
    return;
  bytes_ = 0;
  if (const std::shared_ptr<fence> earlier = std::exchange(fence_, stream.pending_work()))
    earlier->wait();
}

void wait_before_clock(const void* caller, const void* allocator) noexcept {
  // The driver and some allocators read clocks while they hold locks that waiting would need.
  if (unfinished_stream == 0 || is_forked() || is_driver_code(caller) ||
      are_in_one_library(caller, allocator))
    return;
  const signal_delay delay;
  const int saved_errno = errno;
  try {
    wait_for(std::exchange(unfinished_stream, 0));
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): a faulted device tells every later call.
  }
  errno = saved_errno;
}

} // namespace kernelc::detail
