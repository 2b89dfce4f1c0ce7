// Both devices accept the same launches, so that a program tested on one runs on the other.
#include "device/validate.hpp"

#include "base/limits.hpp"
#include "module/registry.hpp"

#include <kernelc/error.hpp>

#include <cstdint>
#include <utility>

namespace kernelc::detail {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& cause) {
  throw launch_error("cannot launch '" + name + "': " + cause);
}

[[noreturn]] void refuse_extent(const std::string& name, const char* what, char axis, unsigned value,
                                unsigned limit) {
  const std::string extent = std::string("the ") + what + "'s extent along " + axis;
  if (value == negative_extent)
    refuse(name, extent + " is negative");
  const std::string size = value == excessive_extent ? "more than 32 bits hold" : std::to_string(value);
  refuse(name, extent + " is " + size + ", and the limit is " + std::to_string(limit));
}

void check_extents(const std::string& name, const char* what, dim3 value, dim3 limit) {
  if (value.x > limit.x)
    refuse_extent(name, what, 'x', value.x, limit.x);
  if (value.y > limit.y)
    refuse_extent(name, what, 'y', value.y, limit.y);
  if (value.z > limit.z)
    refuse_extent(name, what, 'z', value.z, limit.z);
}

bool check(const config& shape, const std::string& name, unsigned launch_bound, std::size_t static_shared,
           const device_state& device) {
  check_extents(name, "block", shape.block, largest_block);
  const unsigned threads = shape.block.x * shape.block.y * shape.block.z;
  if (threads == 0 || threads > max_block_threads)
    refuse(name, "a block has " + std::to_string(threads) + " threads, but must have 1 to 1024");
  if (launch_bound != 0 && threads > launch_bound)
    refuse(name, "a block has " + std::to_string(threads) + " threads, but the kernel's launch bound is " +
                     std::to_string(launch_bound));
  check_extents(name, "grid", shape.grid, largest_grid);

  const std::size_t dynamic = shape.shared_bytes;
  const std::size_t limit = device.properties().max_shared_bytes;
  if (dynamic == negative_count)
    refuse(name, "the size of its dynamic shared memory is negative");
  if (dynamic > limit || static_shared > limit - dynamic)
    refuse(name, std::to_string(dynamic) + " bytes of dynamic and " + std::to_string(static_shared) +
                     " of static shared memory exceed the " + std::to_string(limit) +
                     " that a block can have on " + device.label());
  return shape.grid.x != 0 && shape.grid.y != 0 && shape.grid.z != 0;
}

void check_residence(const config& shape, const registered_kernel& kernel, const device_state& device) {
  const unsigned threads = shape.block.x * shape.block.y * shape.block.z;
  const std::uint64_t blocks = std::uint64_t{shape.grid.x} * shape.grid.y * shape.grid.z;
  const int limit = device.native().resident_blocks(kernel, threads, shape.shared_bytes);
  if (std::cmp_greater(blocks, limit))
    refuse(kernel.info.name, "it calls sync_grid(), so all its " + std::to_string(blocks) +
                                 " blocks must run at once, but " + device.label() + " holds " +
                                 std::to_string(limit) + " of this size; see max_resident_blocks()");
}

} // namespace

bool validate(const config& shape, const registered_kernel& kernel, const device_state& device) {
  const format::needs& needs = kernel.compiled_for(device.native().target_for(kernel.module)).needs;
  const bool has_blocks = check(shape, kernel.info.name, kernel.info.max_threads, needs.shared_bytes, device);
  if (needs.syncs_grid)
    check_residence(shape, kernel, device);
  return has_blocks;
}

bool validate(const config& shape, const std::string& name, const device_state& device) {
  return check(shape, name, 0, 0, device);
}

} // namespace kernelc::detail
