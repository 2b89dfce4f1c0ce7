// The device heap. Pointers from elsewhere may be freed too: the storage that a container brought from the
// host lies in the launch's image, and the runtime finds out afterwards that nothing owns it.
#pragma once

#include <cstddef>

namespace kernelc::support {

inline constexpr std::size_t heap_align = 16;

/// The allocator leaves alone this much at the end of its control area, which each launch finds zeroed.
inline constexpr std::size_t spare_control_bytes = 16;

/// Null if the heap is exhausted.
[[gnu::malloc, gnu::assume_aligned(heap_align)]] void* heap_allocate(std::size_t bytes) noexcept;
[[gnu::malloc]] void* heap_allocate_aligned(std::size_t bytes, std::size_t align) noexcept;
void heap_free(void* address) noexcept;

/// The bytes that may be used at `address`, or zero if it is not in the heap.
std::size_t heap_usable_size(void* address) noexcept;

} // namespace kernelc::support
