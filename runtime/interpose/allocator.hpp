// The front of the heap. Small blocks come from the allocator that the program would have had, which is the
// C library's unless another is loaded, and are only noted in the `block_map`.
#pragma once

namespace kernelc::interpose {

/// Whether `malloc` is this library's, and not one that was linked into the program beside it.
bool owns_malloc() noexcept;
const void* underlying_malloc() noexcept;

} // namespace kernelc::interpose
