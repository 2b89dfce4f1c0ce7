#include "device/device_state.hpp"
#include "device/validate.hpp"
#include "module/registry.hpp"

#include <kernelc/occupancy.hpp>

namespace kernelc {

occupancy_info detail::occupancy_of(const void* kernel, dim3 block, std::size_t shared_bytes) {
  const device_state& device = detail::state_of(current_device());
  const registered_kernel& found = find_kernel(kernel);
  validate({.block = block, .shared_bytes = shared_bytes}, found, device);
  const unsigned threads = block.x * block.y * block.z;
  const int blocks = device.native().active_blocks(found, threads, shared_bytes);
  const device_properties& properties = device.properties();
  return {blocks, blocks * properties.multiprocessors,
          static_cast<double>(blocks) * threads / properties.max_threads_per_multiprocessor};
}

int detail::max_resident_blocks_of(const void* kernel, dim3 block, std::size_t shared_bytes) {
  const device_state& device = detail::state_of(current_device());
  const registered_kernel& found = find_kernel(kernel);
  validate({.block = block, .shared_bytes = shared_bytes}, found, device);
  return device.native().resident_blocks(found, block.x * block.y * block.z, shared_bytes);
}

} // namespace kernelc
