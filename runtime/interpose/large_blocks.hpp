// Heap blocks that can stay on the device. Each has pages of its own, with no allocator's header among them.
#pragma once

#include "interpose/replace.hpp"

namespace kernelc::interpose {

struct large_request {
  std::size_t size;
  std::size_t align = 1;
  bool is_zeroed = false;
  const void* site = nullptr; ///< The code that asks.
};

/// Null if there is no memory.
void* allocate_large(const large_request& request) noexcept;
void free_large(large_block& block) noexcept;
/// Changes the block's size if its pages suit the new one, and returns whether they do.
bool resize_large(large_block& block, std::size_t size) noexcept;

/// Keeps the lock of the free lists usable in a child of `fork`.
void guard_large_blocks_at_fork() noexcept;

} // namespace kernelc::interpose
