// The tracked heap blocks of one launch. A segment without pointers that lies in one is left out of the
// image: the kernel works on the block's mirror instead.
#pragma once

#include "launch/directions.hpp"
#include "launch/effects.hpp"
#include "launch/entry_choice.hpp"
#include "marshal/move/image.hpp"
#include "residency/tracked/mirror.hpp"

#include <span>
#include <vector>

namespace kernelc::detail {

/// A part of a block that a kernel uses, and what the launch took that block to be.
struct block_claim {
  mirror* owner;
  std::size_t block_size;
  const std::byte* device_data;
  block_use use;
  bool is_unprotected = false; ///< A system call on another thread is using the block.
};

class launch_blocks {
public:
  struct reached_block {
    large_block* pages;
    index first_segment;
    index end_segment;
    bool stays;
    mirror* locked = nullptr;
  };
  /// Room that launches reuse. Both lists are sorted by address, which is the order of locking.
  struct lists {
    std::vector<reached_block> reached;
    std::vector<block_claim> claims;
  };

  launch_blocks(stream_state& stream, lists& room) : stream_(stream), lists_(room) {
    room.reached.clear();
    room.claims.clear();
  }
  launch_blocks(const launch_blocks&) = delete;
  launch_blocks& operator=(const launch_blocks&) = delete;
  ~launch_blocks() { unlock(); }

  // A launch calls these in this order.

  /// Marks the segments that may stay on the device.
  void find(object_graph& graph);
  /// Takes out the entries for whose inputs the host would have to fetch.
  entry_set without_stale_inputs(entry_set allowed, const prepared_kernel& kernel, const object_graph& graph,
                                 const effects& uses) const;
  /// Locks the blocks, gives them device memory, and routes their segments around the image. A block that
  /// cannot stay now travels like any other memory; without `may_stay`, all do. Returns whether there is any.
  bool acquire(const object_graph& graph, const effects& uses, directions& ways, bool may_stay);
  void place(const object_graph& graph, image& layout) const;
  /// Enqueues the uploads, and returns their size.
  std::size_t send();
  /// Once the kernel is enqueued.
  void release();

  /// Takes the place of all before `send`, with the claims of an earlier launch. Returns false if a block is
  /// no longer what it was then.
  bool acquire_again(std::span<const block_claim> earlier);

  std::span<const block_claim> claims() const { return lists_.claims; }

private:
  void add_claims(const reached_block& block, const object_graph& graph, const effects& uses,
                  const routes& ways, bool may_grow);
  bool keep_on_device(mirror& owner, std::span<block_claim> claims, long& allowance);
  void unlock() noexcept;

  stream_state& stream_;
  lists& lists_;
  std::vector<std::vector<std::byte>> sent_copies_; ///< One for each unprotected claim.
};

/// Whether the host reads one of the entry's inputs from a segment that may stay on the device.
bool takes_tracked_inputs(const format::entry& entry, const object_graph& graph, const effects& uses);

} // namespace kernelc::detail
