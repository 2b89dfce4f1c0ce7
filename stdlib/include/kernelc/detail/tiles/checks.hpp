// How tiles fail a block or a thread, and the checks that several of them make.
#pragma once

#include <kernelc/detail/tiles/bulk_barriers.hpp>

namespace kernelc::detail::tiles {

/// A `kernel_error` in device code, where all threads of the block must call it with no copy under way, and
/// an `error` on the host.
[[noreturn]] void reject(const char* reason);

/// The same for a single thread. The compiler takes it for a failure like that of an `assert`.
[[noreturn]] void reject_alone(const char* reason);

/// `reject` for device code that may be in the body of a loop.
[[noreturn, gnu::always_inline]] inline void reject_block(const char* reason) {
  if (gpu_architecture() >= 90) // To ask `has_warpgroups` would count as an operation on tiles.
    wait_for_bulk_loads();
  reject(reason);
}

/// Whether the next product or step of a loop may come before the block's threads are counted again. The
/// optimiser knows the value wherever it can inline.
inline thread_local constinit bool relies_on_all_threads = false;

/// For the arguments of a matrix, which each thread may make for itself. Where a loss of threads would be
/// noticed in time, the check does not cost the kernel its `wgmma`.
[[noreturn, gnu::always_inline]] inline void reject_matrix(const char* reason) {
  if (relies_on_all_threads)
    reject_alone(reason);
  reject(reason);
}

[[gnu::always_inline]] inline void require_whole_warps() {
  const dim3 block = block_dim();
  if (block.x % warp_size != 0 || block.y != 1 || block.z != 1)
    reject_block("tiles need a block of one dimension, whose size is a multiple of 32");
}

/// A barrier that ends the block if one of its threads has failed or returned, since `wgmma` would then
/// fault.
[[gnu::always_inline]] inline void sync_whole_block() {
  if (sync_threads_count(true) != block_dim().x)
    reject_block("a thread has left a block whose other threads go on to work on tiles");
}

/// `ldmatrix` and `mma.sync` take operands from every lane. Where `has_warpgroups`, none can have failed
/// since the last barrier; elsewhere no bulk copy is under way.
[[gnu::always_inline]] inline void require_all_lanes() {
  if (!has_warpgroups() && ballot(true) != ~0U)
    reject("a thread has left a warp whose other threads go on to multiply tiles");
}

/// A barrier after which `wgmma` too sees what the threads wrote to shared memory.
[[gnu::always_inline]] inline void publish_shared_memory() {
  if (has_warpgroups())
    ptx("fence.proxy.async.shared::cta;");
  sync_whole_block();
  relies_on_all_threads = true;
}

} // namespace kernelc::detail::tiles
