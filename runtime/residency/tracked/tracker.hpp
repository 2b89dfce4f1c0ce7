// All the mirrors of the process, and what concerns them all: the limits of the device's memory and of the
// system's mappings, `fork`, and the end of the process.
#pragma once

#include "residency/tracked/mirror.hpp"

namespace kernelc::detail {

/// Whether blocks stay on the device. They do not without the option, under a debugger, or while the process
/// ends.
bool are_blocks_kept();

/// Makes one if the pages have none.
mirror& mirror_of(large_block& block, device_state& device);

/// Returns `protection_allowance`, after trying to renew it if it is below `wanted`. If mappings are scarce,
/// that returns blocks to the host.
long reserve_protections(long wanted);

/// Makes the host's copy of a range current and ordinary. Throws if the device has failed.
void return_to_host(const void* start, std::size_t size);

/// Frees the device memory of blocks that the program has freed.
void evict_parked_blocks();

} // namespace kernelc::detail
