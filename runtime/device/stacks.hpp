// How much stack a thread gets in a kernel that recurses or has arrays of run-time size.
#pragma once

#include "format/module.hpp"

#include <kernelc/device.hpp>

#include <cstddef>
#include <cstdint>

namespace kernelc::detail {

/// `KERNELC_STACK`, or else enough for 64 levels of the kernel's recursion, within limits. This is what goes
/// into the argument block at `format::kernel::stack_offset`.
std::uint32_t stack_bytes_for(const format::needs& needs, const device_properties& device);
/// The most that it can be on the CPU device.
std::size_t largest_cpu_stack();

/// Gives back what the GPUs have reserved for stacks, unless a graph needs it. Returns the bytes.
std::size_t trim_stacks();

} // namespace kernelc::detail
