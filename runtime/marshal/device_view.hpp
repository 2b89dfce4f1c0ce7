// Device memory as the host reads it after a kernel.
//
// A view has regions, and keeps a host copy of each, which is fetched in parts as they are needed. A walk
// that reads only the headers of large arrays thus never fetches their elements. The caller adds the regions
// that end with a launch; those of residents are found by address.
#pragma once

#include "device/stream_state.hpp"
#include "marshal/object_graph.hpp"

#include <atomic>
#include <cstddef>
#include <map>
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

/// The tag of a device allocation in which objects outlast launches.
struct lasting_memory {
  std::atomic<std::size_t> used = 0; ///< No object lies past this many bytes.
};

/// What the kernels so far have left in a heap.
struct heap_state {
  std::size_t used = 0; ///< Its control area included.
  std::int64_t live_blocks = 0;
};
heap_state read_heap_state(stream_state& stream, const std::byte* heap);

class device_view {
public:
  explicit device_view(stream_state& stream) : stream_(stream) {}

  void add(address_range range);
  /// A region whose first `copied` bytes the host has already, and whose others are never read.
  void add(address_range range, std::byte* copy, std::size_t copied);

  bool holds(address start, std::size_t size) { return find(start, size) != nullptr; }
  /// The host's copy of these bytes, or null if no region has them. Changes to it stay until the view ends.
  std::byte* read(address start, std::size_t size);

private:
  struct region {
    address_range range;
    std::size_t readable = 0;
    std::byte* copy = nullptr;
    aligned_bytes own_copy{};
    std::vector<bool> has_chunk{}; ///< Empty once all of the copy is valid.
    std::size_t fetched_chunks = 0;

    bool holds(address start, std::size_t size) const {
      return start >= range.begin && start <= range.end && size <= range.end - start;
    }
  };

  region* find(address start, std::size_t size);
  void fetch(region& source, std::size_t offset, std::size_t size);

  stream_state& stream_;
  std::map<address, region> regions_; ///< By their starts.
  region* last_found_ = nullptr;
};

} // namespace kernelc::detail
