// How well a kernel fills the current device.
#pragma once

#include <kernelc/config.hpp>

#include <cstddef>

namespace kernelc {

struct occupancy_info {
  int blocks_per_multiprocessor = 0; ///< That can run at once. 1 on the CPU device.
  int blocks_per_device = 0;         ///< The smallest grid that fills the device.
  double fraction = 0;               ///< Of the threads that a multiprocessor could hold.
};

namespace detail {
occupancy_info occupancy_of(const void* kernel, dim3 block, std::size_t shared_bytes);
int max_resident_blocks_of(const void* kernel, dim3 block, std::size_t shared_bytes);
} // namespace detail

/// A block or a size of dynamic shared memory that could not be launched is a `launch_error`.
template <class... Parameters>
occupancy_info occupancy(void (*kernel)(Parameters...), dim3 block, std::size_t shared_bytes = 0) {
  return detail::occupancy_of(reinterpret_cast<const void*>(kernel), block, shared_bytes);
}

/// The largest grid whose blocks all run at once, as `sync_grid` needs.
template <class... Parameters>
int max_resident_blocks(void (*kernel)(Parameters...), dim3 block, std::size_t shared_bytes = 0) {
  return detail::max_resident_blocks_of(reinterpret_cast<const void*>(kernel), block, shared_bytes);
}

} // namespace kernelc
