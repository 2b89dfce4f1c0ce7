// Device memory as the host reads it after a kernel: a few regions, each fetched when first needed.
#pragma once

#include "device/stream_state.hpp"
#include "marshal/object_graph.hpp"

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace kernelc::detail {

struct aligned_delete {
  void operator()(std::byte* bytes) const {
    ::operator delete(bytes, std::align_val_t{allocation_alignment});
  }
};
/// Uninitialised host memory, aligned like device memory.
using aligned_bytes = std::unique_ptr<std::byte, aligned_delete>;
aligned_bytes allocate_aligned(std::size_t size);

class device_view {
public:
  explicit device_view(stream_state& stream) : stream_(stream) {}

  void add(address_range range);
  /// A region whose first `copied` bytes the host has already, and whose others are never read.
  void add(address_range range, std::byte* copy, std::size_t copied);
  /// The blocks of the heap that starts at `control`. Returns whether any of them is still allocated.
  bool add_heap(const memory_handle& control);

  bool holds(address start, std::size_t size) const;
  /// The host's copy of these bytes, or null if no region has them.
  std::byte* read(address start, std::size_t size);

private:
  struct region {
    address_range range;
    std::byte* copy = nullptr;
    std::size_t copied = 0;
    aligned_bytes fetched;

    bool holds(address start, std::size_t size) const {
      return start >= range.begin && start <= range.end && size <= range.end - start;
    }
  };

  stream_state& stream_;
  std::vector<region> regions_;
};

} // namespace kernelc::detail
