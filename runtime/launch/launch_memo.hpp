// A program that enqueues one kernel on the same device memory again and again would get the same answers
// from every walk and analysis. A memo keeps those of a launch that moved nothing, with the evidence they
// rest on.
#pragma once

#include "launch/effects.hpp"
#include "launch/entry_choice.hpp"
#include "launch/launch_blocks.hpp"
#include "launch/prepared_kernel.hpp"
#include "marshal/object_graph.hpp"

#include <kernelc/launch.hpp>

#include <array>
#include <span>
#include <vector>

namespace kernelc::detail {

/// What a memo is for, apart from the arguments.
struct memo_key {
  const prepared_kernel* kernel = nullptr;
  std::uint64_t generation = 0; ///< The registry's; another module may come to have the same address.
  std::uint64_t stream = 0;     ///< Its failure record is among the parameters.

  bool operator==(const memo_key&) const = default;
};

class launch_memo {
public:
  /// Keeps nothing if the launch involved more than a memo can check.
  void record(const memo_key& key, const object_graph& graph, const effects& uses, entry_set allowed,
              const format::entry& entry, std::span<const std::byte> parameters,
              std::span<const block_claim> claims);
  void forget() { key_ = {}; }
  const memo_key& key() const { return key_; }
  /// For a memo with this key.
  bool matches(const memo_key& key, const launch_arguments& arguments) const;

  /// The parameters, with the present values of all that is not a pointer.
  std::span<const std::byte> refresh(const launch_arguments& arguments);
  /// The entries that these arguments allow.
  entry_set allowed() const { return allowed_; }
  std::span<const block_claim> claims() const { return claims_; }
  bool uses_device_memory() const { return uses_device_memory_; }
  /// Whether `entry` takes the same parameters as the one that they were packed for.
  bool serves(const format::entry& entry) const;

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
  void find_inputs(const prepared_kernel& kernel, const object_graph& graph, const effects& uses);

  memo_key key_;
  std::vector<source>
      checked_; ///< In the walk's order, so that each is read only if what leads to it is equal.
  std::vector<std::byte> evidence_;
  std::vector<address_range> structure_; ///< Where the evidence lay in the recorded launch.
  std::vector<device_pointer> device_pointers_;
  std::vector<source> refreshed_;
  std::vector<std::byte> parameters_;
  std::vector<block_claim> claims_;
  bool uses_device_memory_ = false;
  bool may_rewire_residents_ = false; ///< Those that are exposed, if there are any.
  entry_set allowed_;
  const format::entry* entry_ = nullptr;
};

/// Enough memos for a loop over many kernels, on arrays that swap roles.
class memo_ring {
public:
  launch_memo* find(const memo_key& key, const launch_arguments& arguments);
  launch_memo& oldest() { return memos_[next_++ % memos_.size()]; }

private:
  std::array<launch_memo, 64> memos_;
  std::size_t next_ = 0;
};

} // namespace kernelc::detail
