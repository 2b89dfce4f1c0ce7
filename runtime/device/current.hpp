// Each thread's default streams, and which stream is current on it.
#pragma once

#include "device/device_state.hpp"

namespace kernelc::detail {

stream& default_stream_on(device_state& device);
stream make_stream(device_state& device, stream_options options);

} // namespace kernelc::detail
