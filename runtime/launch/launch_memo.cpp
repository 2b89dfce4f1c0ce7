#include "launch/launch_memo.hpp"

#include "device/memory/allocation.hpp"
#include "residency/exposure.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

constexpr std::size_t most_pieces = 32;
constexpr std::size_t most_evidence = 1024;

} // namespace

void launch_memo::record(const memo_key& key, const object_graph& graph, const effects& uses,
                         entry_set allowed, const format::entry& entry, std::span<const std::byte> parameters,
                         std::span<const block_claim> claims) {
  key_ = {};
  // Counts and guards change without the bytes of any argument changing.
  if (graph.pieces.size() > most_pieces || !graph.owners.empty() || key.kernel->has_guards ||
      takes_tracked_inputs(entry, graph, uses) || !gather_evidence(*key.kernel, graph))
    return;
  may_rewire_residents_ =
      key.kernel->code.stores_pointers && std::ranges::any_of(uses.device_uses(), [](const device_use& use) {
        return use.writes && use.region.is_vague();
      });
  allowed_ = allowed;
  entry_ = &entry;
  find_inputs(*key.kernel, graph, uses);
  parameters_.assign(parameters.begin(), parameters.end());
  claims_.assign(claims.begin(), claims.end());
  uses_device_memory_ = !uses.device_uses().empty();
  key_ = key;
}

bool launch_memo::gather_evidence(const prepared_kernel& kernel, const object_graph& graph) {
  checked_.clear();
  evidence_.clear();
  auto keep = [&](index argument, address location, std::size_t size) {
    checked_.push_back({argument, argument == none ? location : 0, size, evidence_.size()});
    evidence_.insert(evidence_.end(), pointer_to(location), pointer_to(location + size));
  };
  for (index i = 0; i < kernel.arguments.size(); ++i)
    if (!kernel.argument_block.members[i].type->is_flat)
      keep(i, graph.pieces[0].start + kernel.arguments[i].offset, kernel.arguments[i].size);
  for (index i = 1; i < graph.pieces.size(); ++i) {
    const piece& part = graph.pieces[i];
    if (!graph.segment_of(i).has_slots)
      continue;
    if (evidence_.size() + part.used > most_evidence || part.cookie() != 0)
      return false;
    keep(none, part.start, part.used);
  }

  device_pointers_.clear();
  for (const slot& pointer : graph.slots) {
    if (pointer.kind == slot_kind::hole) // Other threads may be writing it.
      return false;
    if (pointer.kind == slot_kind::device && graph.device_targets[pointer.target].allocation.end != 0)
      device_pointers_.push_back({pointer.value, graph.device_targets[pointer.target].allocation});
  }
  return true;
}

/// Lists the inputs that the evidence does not cover.
void launch_memo::find_inputs(const prepared_kernel& kernel, const object_graph& graph, const effects& uses) {
  refreshed_.clear();
  const address arguments_start = graph.pieces[0].start;
  for (const format::input& input : entry_->inputs) {
    const index holder = uses.places()[input.source].segment;
    const address at = uses.places()[input.source].value + input.offset;
    if (holder != graph.piece_segments[0]) {
      if (!graph.segments[holder].has_slots)
        refreshed_.push_back({none, at, input.size, input.position});
      continue;
    }
    for (index i = 0; i < kernel.arguments.size(); ++i) {
      const address_range argument{arguments_start + kernel.arguments[i].offset,
                                   arguments_start + kernel.arguments[i].offset + kernel.arguments[i].size};
      const address_range shared{std::max(at, argument.begin), std::min(at + input.size, argument.end)};
      if (shared.begin < shared.end && kernel.argument_block.members[i].type->is_flat)
        refreshed_.push_back({i, shared.begin - argument.begin, shared.end - shared.begin,
                              input.position + (shared.begin - at)});
    }
  }
}

bool launch_memo::matches(const memo_key& key, const launch_arguments& arguments) const {
  if (key != key_ || arguments.count != key.kernel->arguments.size() ||
      (may_rewire_residents_ && has_exposed_residents()))
    return false;
  for (const source& checked : checked_)
    if (checked.size != 0 &&
        std::memcmp(checked.bytes(arguments), evidence_.data() + checked.position, checked.size) != 0)
      return false;
  // An address may have been freed, or may now be part of another allocation.
  return std::ranges::all_of(device_pointers_, [](const device_pointer& pointer) {
    const pointer_info now = classify(pointer_to(pointer.value));
    return now.kind == memory_kind::device && !now.is_freed && now.tag == nullptr &&
           address_of(now.base) == pointer.allocation.begin &&
           address_of(now.base) + now.size == pointer.allocation.end;
  });
}

bool launch_memo::serves(const format::entry& entry) const {
  return &entry == entry_ ||
         (entry.inputs == entry_->inputs && entry.block_address_position == entry_->block_address_position);
}

std::span<const std::byte> launch_memo::refresh(const launch_arguments& arguments) {
  for (const source& input : refreshed_)
    std::memcpy(parameters_.data() + input.position, input.bytes(arguments), input.size);
  return parameters_;
}

launch_memo* memo_ring::find(const memo_key& key, const launch_arguments& arguments) {
  auto found =
      std::ranges::find_if(memos_, [&](const launch_memo& memo) { return memo.matches(key, arguments); });
  return found != memos_.end() ? &*found : nullptr;
}

} // namespace kernelc::detail
