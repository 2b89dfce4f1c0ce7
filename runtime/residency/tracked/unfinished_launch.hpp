// A `launch` that leaves all its results on the device returns without waiting. Whatever touches those waits
// instead. So does a clock that the launching thread reads, and for that each thread remembers the stream of
// its last such launch.
#pragma once

#include "base/tracked_heap.hpp"
#include "device/stream_state.hpp"

namespace kernelc::detail {

/// Lasts as long as a launch, during which the clocks that the runtime and the driver read wait for nothing.
class unfinished_launch : clock_exemption {
public:
  /// The launch returns before its kernel has ended.
  void leave_on(stream_state& stream);
  void end_with_wait_for(const stream_state& stream) noexcept {
    if (stream_id == stream.id)
      stream_id = 0;
  }
};

/// Each upload holds pinned memory until it has run, and more of that is slow to get. So launches that do not
/// wait get only a few megabytes ahead of the device.
class upload_throttle {
public:
  void add(stream_state& stream, std::size_t bytes);

private:
  std::size_t bytes_ = 0; ///< Since the fence.
  std::shared_ptr<fence> fence_;
};

/// `allocator` is a function of the allocator underneath the heap.
void wait_before_clock(const void* caller, const void* allocator) noexcept;

} // namespace kernelc::detail
