// Copies of host memory that are too large for one core or for its cache.
#pragma once

#include <cstddef>

namespace kernelc::detail {

/// `memcpy` with stores that bypass the cache, which saves reading the destination first.
void streaming_copy(void* destination, const void* source, std::size_t bytes) noexcept;

/// `memmove`, on several threads if that pays.
void parallel_copy(void* destination, const void* source, std::size_t bytes);

/// How many threads it takes to copy `bytes` at the speed of the bus.
unsigned copy_threads(std::size_t bytes) noexcept;

} // namespace kernelc::detail
