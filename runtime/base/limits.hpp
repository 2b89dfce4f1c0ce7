// Limits that hold on every device.
#pragma once

#include <kernelc/config.hpp>

#include <cstddef>

namespace kernelc::detail {

/// GPUs, and contexts that the application supplies, together.
inline constexpr std::size_t max_devices = 32;
inline constexpr std::size_t allocation_alignment = 256;
inline constexpr unsigned max_block_threads = 1024;
inline constexpr dim3 largest_grid{0x7fffffff, 65535, 65535};
inline constexpr dim3 largest_block{1024, 1024, 64};
inline constexpr std::size_t max_static_shared_bytes = std::size_t{48} * 1024;

} // namespace kernelc::detail
