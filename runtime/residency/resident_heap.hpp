// The heap of a kernel that may allocate for a resident.
//
// An ordinary heap ends with its launch. This one lasts as long as a resident has a block in it, so the block
// keeps its address, and it serves later launches too, whose kernels can free the block and reuse it. It is
// made larger than KERNELC_HEAP, and once the spare part is used up, later launches get a new heap. Each
// launch thus has at least the room that an ordinary heap gives.
#pragma once

#include "device/stream_state.hpp"
#include "residency/resident_memory.hpp"

#include <cstdint>
#include <memory>

namespace kernelc::detail {

/// One launch's exclusive use of such a heap. The launch must wait for its kernel.
class resident_heap {
public:
  explicit resident_heap(stream_state& stream);
  resident_heap(const resident_heap&) = delete;
  resident_heap& operator=(const resident_heap&) = delete;
  ~resident_heap();

  const std::shared_ptr<resident_memory>& memory() const { return memory_; }

  /// To be called when the kernel has ended. Returns whether it changed the number of blocks.
  bool inspect();

private:
  stream_state& stream_;
  std::shared_ptr<resident_memory> memory_;
  std::int64_t live_blocks_ = 0;
  bool is_reusable_ = false;
};

} // namespace kernelc::detail
