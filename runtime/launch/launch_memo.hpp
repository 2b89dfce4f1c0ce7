// A program that enqueues one kernel on the same device memory again and again would get the same answers
// from every walk and analysis. A memo keeps those of a launch that moved nothing, with the evidence they
// rest on. With `--track-memory` it may also keep an image that only went up: see kept_image.hpp.
#pragma once

#include "base/heap_interface.hpp"
#include "launch/effects.hpp"
#include "launch/entry_choice.hpp"
#include "launch/kept_image.hpp"
#include "launch/launch_blocks.hpp"
#include "launch/prepared_kernel.hpp"
#include "marshal/object_graph.hpp"

#include <kernelc/launch.hpp>

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

namespace kernelc::detail {

/// What a memo is for, apart from the arguments.
struct memo_key {
  const prepared_kernel* kernel = nullptr;
  std::uint64_t generation = 0; ///< The registry's; another module may come to have the same address.
  std::uint64_t stream = 0;     ///< Its failure record is among the parameters.

  bool operator==(const memo_key&) const = default;
};

/// What a launch has worked out by the time that its kernel can be enqueued.
struct planned_launch {
  const launch_arguments& arguments;
  const object_graph& graph;
  const effects& uses;
  entry_set allowed;
  const format::entry& entry;
  std::span<const std::byte> parameters;
  std::span<const block_claim> claims;
};

class launch_memo {
public:
  /// Whether recording a launch with this graph costs little.
  static bool is_small(const object_graph& graph);

  /// Keeps nothing, and returns false, if the launch involved more than a memo can check.
  bool record(const memo_key& key, const planned_launch& plan);
  /// After `record`, for a launch whose kernel reads its image.
  void keep_image(const object_graph& graph, const image& layout, const std::byte* staging,
                  memory_handle memory) {
    image_ = {graph, layout, staging, std::move(memory), structure_};
  }
  void forget() {
    key_ = {};
    bare_entry_ = nullptr;
    image_ = {};
  }
  /// About how much memory the memo holds.
  std::size_t size() const {
    return image_.size() + evidence_.capacity() + checked_.capacity() * sizeof(source);
  }
  const memo_key& key() const { return key_; }
  /// For a memo with this key.
  bool matches(const memo_key& key, const launch_arguments& arguments) const;

  /// The parameters, with the present values of all that is not a pointer.
  std::span<const std::byte> refresh(const launch_arguments& arguments);
  kept_image& kept() { return image_; }
  /// The entries that these arguments allow.
  entry_set allowed() const { return allowed_; }
  std::span<const block_claim> claims() const { return claims_; }
  bool uses_device_memory() const { return uses_device_memory_; }
  /// Whether `entry` takes the same parameters as the one that they were packed for.
  bool serves(const format::entry& entry) const;
  /// Notes that a repeat in this shape ran `entry`.
  void note_repeat(const config& shape, const format::entry& entry);
  /// The entry for a repeat in this shape, if that is known and nothing but the kernel has to be enqueued.
  const format::entry* bare_entry_for(const config& shape) const {
    return shape.grid == shape_.grid && shape.block == shape_.block &&
                   shape.shared_bytes == shape_.shared_bytes
               ? bare_entry_
               : nullptr;
  }

private:
  /// Bytes of an argument, or if there is none, of the host's memory.
  struct source {
    index argument;
    address offset;
    std::size_t size;
    std::size_t position = 0; ///< In `evidence_`, or in `parameters_`.

    const std::byte* bytes(const launch_arguments& arguments) const {
      return argument == none ? pointer_to(offset)
                              : static_cast<const std::byte*>(arguments.values[argument]) + offset;
    }
  };

  struct device_pointer {
    address value;
    address_range allocation;
  };

  template <class Use>
  static void for_each_source(const prepared_kernel& kernel, const object_graph& graph, address_range range,
                              Use use);
  bool gather_evidence(const prepared_kernel& kernel, const object_graph& graph, const effects& uses);
  bool are_device_pointers_valid() const;
  void find_inputs(const prepared_kernel& kernel, const object_graph& graph, const effects& uses);

  memo_key key_;
  std::vector<source>
      checked_; ///< In the walk's order, so that each is read only if what leads to it is equal.
  std::vector<std::byte> evidence_;
  std::vector<address_range> structure_; ///< Where the evidence lay in the recorded launch.
  std::vector<device_pointer> device_pointers_;
  mutable std::uint64_t valid_in_epoch_ = 0; ///< The `device_memory_epoch` in which those need no check.
  std::vector<heap_block> guessed_blocks_;
  std::vector<bool> is_output_; ///< By argument.
  kept_image image_;
  std::vector<source> refreshed_;
  std::vector<std::byte> parameters_;
  std::vector<block_claim> claims_;
  bool uses_device_memory_ = false;
  bool may_rewire_residents_ = false; ///< Those that are exposed, if there are any.
  entry_set allowed_;
  const format::entry* entry_ = nullptr;
  config shape_; ///< Of the latest repeat.
  const format::entry* bare_entry_ = nullptr;
};

/// Enough memos for a loop over many kernels, on arrays that swap roles.
class memo_ring {
public:
  launch_memo* find(const memo_key& key, const launch_arguments& arguments);
  /// The one to record a launch with this key in.
  launch_memo& make_room(const memo_key& key);
  /// Counts a large launch that no memo served, and says whether to record it. Recording costs about as much
  /// as the walk, so it is tried less and less often for a kernel whose structure keeps changing.
  bool is_worth_recording(const memo_key& key);
  /// Drops others until large memos hold little memory beside `latest`.
  void trim(const launch_memo& latest);

private:
  std::array<launch_memo, 64> memos_;
  std::size_t next_ = 0;
  std::size_t last_found_ = 0;
  std::size_t next_of_key_ = 0;
  std::unordered_map<const prepared_kernel*, std::size_t> large_misses_;
};

} // namespace kernelc::detail
