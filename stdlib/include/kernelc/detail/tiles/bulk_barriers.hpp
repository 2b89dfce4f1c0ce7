// The barriers that count a loop's bulk copies. A block must not end while the copy engine writes to its
// shared memory, so one that fails within loops finds their barriers here, and waits for them.
#pragma once

#include <kernelc/detail/tiles/basics.hpp>

namespace kernelc::detail::tiles {

inline constexpr int max_stages = 8;

/// It lies in shared memory.
struct bulk_barriers {
  std::uint64_t filled[max_stages]; ///< An `mbarrier` whose phase ends when a stage's bytes have arrived.
  std::uint64_t left[max_stages];   ///< One whose phase ends when all warps have left the stage.
  unsigned fills[max_stages];       ///< How often the engine has been told to fill the stage.
  unsigned stages;
  unsigned outer; ///< What `innermost_barriers` was before this loop.
};

inline constexpr unsigned no_barriers = ~0U;

/// The `shared_address` of the barriers of the innermost loop that uses the engine and is in its body.
inline thread_local constinit unsigned innermost_barriers = no_barriers;

/// Another warp may still start a copy, and then waits for that one itself.
[[gnu::always_inline]] inline void wait_for_bulk_loads() {
  const auto read = [](unsigned place) { return ptx<unsigned>("ld.volatile.shared.u32 %0, [%1];", place); };
  const auto has_ended = [](unsigned barrier, unsigned phase) {
    return ptx<unsigned>("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2;"
                         "selp.u32 %0, 1, 0, p; }",
                         barrier, phase % 2) != 0;
  };
  for (unsigned loop = innermost_barriers; loop != no_barriers;
       loop = read(loop + offsetof(bulk_barriers, outer))) {
    const unsigned stages = read(loop + offsetof(bulk_barriers, stages));
    for (unsigned stage = 0; stage < stages;) {
      const unsigned fills = read(loop + offsetof(bulk_barriers, fills) + stage * sizeof(unsigned));
      if (has_ended(loop + offsetof(bulk_barriers, filled) + stage * sizeof(std::uint64_t), fills - 1))
        ++stage;
    }
  }
}

} // namespace kernelc::detail::tiles
