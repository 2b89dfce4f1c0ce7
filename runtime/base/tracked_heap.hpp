// The heap of a program that was linked with `--track-memory`, for the parts of the runtime that only look at
// it.
#pragma once

#include "base/heap_interface.hpp"

#include <utility>

namespace kernelc::detail {

/// Both are null without the option. They are set before the program's own constructors run.
inline constinit const heap_services* tracked_heap = nullptr;
inline constinit const tracking_services* tracking = nullptr;

inline large_block* find_large_block(const void* location) noexcept {
  return tracked_heap != nullptr ? tracked_heap->find_large(reinterpret_cast<std::uintptr_t>(location))
                                 : nullptr;
}

/// The pages that hold `location` if a launch has ever used them, and so they may be protected; or null.
inline large_block* find_tracked(const void* location) noexcept {
  large_block* block = find_large_block(location);
  return block != nullptr && block->tracking.load() != nullptr ? block : nullptr;
}

/// Goes before the runtime's own copy from or to the caller's memory. A fault on a stream's thread would wait
/// for that very stream.
inline void expose_host_range(const void* start, std::size_t size, host_access access) noexcept {
  if (large_block* block = find_tracked(start))
    tracking->expose(*block, reinterpret_cast<std::uintptr_t>(start), size, access);
}

/// Set while this thread runs device code for the CPU device.
inline constinit thread_local bool is_in_kernel = false;

/// The stream of this thread's last `launch` that did not wait, or zero. A clock waits for it.
inline constinit thread_local std::uint64_t unfinished_stream = 0;

/// While it lasts, the clocks that this thread reads wait for nothing.
class clock_exemption {
public:
  clock_exemption() noexcept : stream_id(std::exchange(unfinished_stream, 0)) {}
  clock_exemption(const clock_exemption&) = delete;
  clock_exemption& operator=(const clock_exemption&) = delete;
  ~clock_exemption() {
    if (stream_id != 0)
      unfinished_stream = stream_id;
  }

protected:
  std::uint64_t stream_id;
};

} // namespace kernelc::detail
