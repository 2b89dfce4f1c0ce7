// The grid and the block in which an entry really runs.
#pragma once

#include "format/module.hpp"

#include <kernelc/config.hpp>

namespace kernelc::detail {

inline constexpr unsigned warp_threads = 32;

inline unsigned threads_in(dim3 block) { return block.x * block.y * block.z; }

/// The extent that a transform divides. `Config` is `config` or `const config`.
template <class Config>
auto& extent_of(Config& launch, format::launch_extent which) {
  return which == format::launch_extent::grid_x    ? launch.grid.x
         : which == format::launch_extent::block_y ? launch.block.y
                                                   : launch.block.x;
}

inline config transformed(config asked, const format::launch_transform& transform) {
  if (transform.divisor != 1) {
    unsigned& extent = extent_of(asked, transform.extent);
    extent = (extent - 1) / transform.divisor + 1;
  }
  asked.shared_bytes = asked.shared_bytes + transform.shared_bytes;
  return asked;
}

/// Whether the entry takes the grid's extent along x, as the caller gave it, as a last parameter.
inline bool takes_extent(const format::entry& entry) {
  return entry.transform.extent == format::launch_extent::grid_x;
}

/// Blocks can always be merged, since the entry is told how many there are. Threads must come out even.
inline bool can_transform(const format::entry& entry, const config& asked) {
  return takes_extent(entry) || extent_of(asked, entry.transform.extent) % entry.transform.divisor == 0;
}

} // namespace kernelc::detail
