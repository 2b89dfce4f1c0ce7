// What the driver says about the capture of a stream. The context must be current.
#pragma once

#include "cuda/driver.hpp"
#include "device/backend.hpp"

#include <atomic>

namespace kernelc::detail::cuda {

capture_status capture_status_of(handle stream);
/// Records `event` and returns true, unless a capture is in the way. Another thread may be about to begin
/// one.
bool record_outside_capture(handle event, handle stream);
/// `stream` is being captured. Has the driver set `flag` once that graph, its copies and their launches are
/// gone.
void set_when_graph_is_gone(handle stream, std::atomic<bool>& flag);

} // namespace kernelc::detail::cuda
