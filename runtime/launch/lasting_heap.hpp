// The heap of CUDA's kernels. As under nvcc, what one of them allocates stays until one frees it.
#pragma once

#include "device/stream_state.hpp"
#include "launch/prepared_kernel.hpp"

namespace kernelc::detail {

/// Whether the kernel was declared `__global__`, and has no argument or global that can own memory. What came
/// back to the host with such an owner would never be freed on the device.
bool uses_lasting_heap(const prepared_kernel& kernel);

/// That of the stream's device, which all streams share. The first call makes it, and cannot be captured.
std::byte* lasting_heap(stream_state& stream);

} // namespace kernelc::detail
