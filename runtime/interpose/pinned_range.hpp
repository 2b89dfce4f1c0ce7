// The kernel and CUDA's driver cannot take the faults that fetch a block. So a call that hands them memory
// first makes the host's copy current, and keeps launches from protecting it until the call has returned.
#pragma once

#include "interpose/block_map.hpp"

namespace kernelc::interpose {

inline void expose(large_block& block, const void* start, std::size_t size, host_access access) noexcept {
  if (size != 0 && block.tracking.load() != nullptr)
    runtime->expose(block, address_of(start), size, access);
}

/// For a use whose end this library does not see.
inline void expose(const void* start, std::size_t size, host_access access) noexcept {
  if (large_block* block = block_map::find_large(address_of(start)))
    expose(*block, start, size, access);
}

/// For memory that is handed over until it is freed. Such a block no longer stays on the device.
inline void keep_on_host(const void* start) noexcept {
  if (large_block* block = block_map::find_large(address_of(start))) {
    block->is_registered = true;
    expose(*block, pointer_to(block->start), block->capacity, host_access::write);
  }
}

inline void pin(const void* start, std::size_t size, host_access access) noexcept {
  if (large_block* block = block_map::find_large(address_of(start))) {
    ++block->pins;
    expose(*block, start, size, access);
  }
}

inline void unpin(const void* start) noexcept {
  if (large_block* block = block_map::find_large(address_of(start)))
    --block->pins;
}

class pinned_range {
public:
  pinned_range(const void* start, std::size_t size, host_access access) noexcept
      : block_(block_map::find_large(address_of(start))) {
    if (block_ != nullptr) {
      ++block_->pins;
      expose(*block_, start, size, access);
    }
  }
  pinned_range(const pinned_range&) = delete;
  pinned_range& operator=(const pinned_range&) = delete;
  ~pinned_range() {
    if (block_ != nullptr)
      --block_->pins;
  }

private:
  large_block* block_;
};

} // namespace kernelc::interpose
