#include "launch/launch_memo.hpp"

#include "device/memory/allocation.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

constexpr std::size_t most_pieces = 32;
constexpr std::size_t most_evidence = 1024;

} // namespace

void launch_memo::record(const memo_key& key, const object_graph& graph, const effects& uses,
                         entry_set allowed, const format::entry& entry,
                         std::span<const std::byte> parameters) {
  key_ = {};
  // Counts, guards and residents change without the bytes of any argument changing.
  const bool has_guards = std::ranges::any_of(key.plan->globals, &kernel_plan::global::guard);
  if (graph.pieces.size() > most_pieces || !graph.owners.empty() || !uses.residents().empty() || has_guards ||
      !gather_evidence(*key.plan, graph))
    return;
  allowed_ = allowed;
  entry_ = &entry;
  find_inputs(*key.plan, graph, uses);
  parameters_.assign(parameters.begin(), parameters.end());
  key_ = key;
}

bool launch_memo::gather_evidence(const kernel_plan& plan, const object_graph& graph) {
  checked_.clear();
  evidence_.clear();
  auto keep = [&](index argument, address location, std::size_t size) {
    checked_.push_back({argument, argument == none ? location : 0, size, evidence_.size()});
    evidence_.insert(evidence_.end(), pointer_to(location), pointer_to(location + size));
  };
  for (index i = 0; i < plan.arguments.size(); ++i)
    if (!plan.block.members[i].type->is_flat)
      keep(i, graph.pieces[0].start + plan.arguments[i].offset, plan.arguments[i].size);
  for (index i = 1; i < graph.pieces.size(); ++i) {
    const piece& one = graph.pieces[i];
    if (!graph.segment_of(i).has_slots)
      continue;
    if (evidence_.size() + one.used > most_evidence || one.cookie() != 0)
      return false;
    keep(none, one.start, one.used);
  }

  device_pointers_.clear();
  for (const slot& one : graph.slots) {
    if (one.kind == slot_kind::hole) // Other threads may be writing it.
      return false;
    if (one.kind == slot_kind::device && graph.device_targets[one.target].allocation.end != 0)
      device_pointers_.push_back({one.value, graph.device_targets[one.target].allocation});
  }
  return true;
}

/// Lists the inputs that the evidence does not cover.
void launch_memo::find_inputs(const kernel_plan& plan, const object_graph& graph, const effects& uses) {
  refreshed_.clear();
  const address block = graph.pieces[0].start;
  for (const format::input& input : entry_->inputs) {
    const auto [holder, at] = uses.host_source(input);
    if (holder != graph.piece_segments[0]) {
      if (!graph.segments[holder].has_slots)
        refreshed_.push_back({none, at, input.size, input.position});
      continue;
    }
    for (index i = 0; i < plan.arguments.size(); ++i) {
      const address_range argument{block + plan.arguments[i].offset,
                                   block + plan.arguments[i].offset + plan.arguments[i].size};
      const address_range shared{std::max(at, argument.begin), std::min(at + input.size, argument.end)};
      if (shared.begin < shared.end && plan.block.members[i].type->is_flat)
        refreshed_.push_back({i, shared.begin - argument.begin, shared.end - shared.begin,
                              input.position + (shared.begin - at)});
    }
  }
}

bool launch_memo::matches(const memo_key& key, const launch_arguments& arguments) const {
  if (key != key_ || arguments.count != key.plan->arguments.size())
    return false;
  for (const source& one : checked_)
    if (one.size != 0 && std::memcmp(one.bytes(arguments), evidence_.data() + one.position, one.size) != 0)
      return false;
  // An address may have been freed, or may now be part of another allocation.
  return std::ranges::all_of(device_pointers_, [](const device_pointer& one) {
    const pointer_info now = classify(pointer_to(one.value));
    return now.kind == memory_kind::device && !now.is_freed && now.tag == nullptr &&
           address_of(now.base) == one.allocation.begin &&
           address_of(now.base) + now.size == one.allocation.end;
  });
}

bool launch_memo::serves(const format::entry& entry) const {
  return &entry == entry_ ||
         (entry.inputs == entry_->inputs && entry.block_address_position == entry_->block_address_position);
}

std::span<const std::byte> launch_memo::refresh(const launch_arguments& arguments) {
  for (const source& one : refreshed_)
    std::memcpy(parameters_.data() + one.position, one.bytes(arguments), one.size);
  return parameters_;
}

launch_memo* memo_ring::find(const memo_key& key, const launch_arguments& arguments) {
  auto found =
      std::ranges::find_if(memos_, [&](const launch_memo& one) { return one.matches(key, arguments); });
  return found != memos_.end() ? &*found : nullptr;
}

} // namespace kernelc::detail
