#include "launch/launch_memo.hpp"

#include "device/memory/allocation.hpp"
#include "residency/exposure.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

constexpr std::size_t most_pieces = 256;
constexpr std::size_t most_evidence = 4096;

void append(std::vector<address_range>& ranges, address_range next) {
  if (!ranges.empty() && ranges.back().end == next.begin)
    ranges.back().end = next.end;
  else
    ranges.push_back(next);
}

/// Appends the bytes of an object that a walk depends on. A counter or a time step beside them may change.
void add_structure(std::vector<address_range>& ranges, const type_table& type, address object) {
  if (type.kind != format::type_kind::record || type.trait != 0)
    return append(ranges, {object, object + type.size});
  for (const member& part : type.members)
    if (part.type != nullptr && !part.type->is_flat)
      add_structure(ranges, *part.type, object + part.field->offset);
}

void join_overlapping(std::vector<address_range>& ranges) {
  std::ranges::sort(ranges, {}, &address_range::begin);
  std::size_t kept = 0;
  for (const address_range range : ranges) {
    if (kept != 0 && range.begin <= ranges[kept - 1].end)
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    else
      ranges[kept++] = range;
  }
  ranges.resize(kept);
}

} // namespace

void launch_memo::record(const memo_key& key, const object_graph& graph, const effects& uses,
                         entry_set allowed, const format::entry& entry, std::span<const std::byte> parameters,
                         std::span<const block_claim> claims) {
  key_ = {};
  // Counts and guards change without the bytes of any argument changing.
  if (graph.pieces.size() > most_pieces || !graph.owners.empty() || key.kernel->has_guards ||
      takes_tracked_inputs(entry, graph, uses) || !gather_evidence(*key.kernel, graph, uses))
    return;
  const auto writes_vaguely = [](const device_use& use) { return use.writes && use.region.is_vague(); };
  const format::compiled_kernel& code = key.kernel->code;
  may_rewire_residents_ = code.stores_pointers && (code.writes_through_integers ||
                                                   std::ranges::any_of(uses.device_uses(), writes_vaguely));
  allowed_ = allowed;
  entry_ = &entry;
  find_inputs(*key.kernel, graph, uses);
  parameters_.assign(parameters.begin(), parameters.end());
  claims_.assign(claims.begin(), claims.end());
  uses_device_memory_ = !uses.device_uses().empty();
  key_ = key;
}

/// Calls `use` on each part of a host range that can differ in another launch, with where that one has it.
template <class Use>
void launch_memo::for_each_source(const prepared_kernel& kernel, const object_graph& graph,
                                  address_range range, Use use) {
  const piece& block = graph.pieces[0];
  if (!range.overlaps({block.start, block.end()}))
    return use(source{none, range.begin, range.end - range.begin}, range.begin);
  for (index i = 0; i < kernel.arguments.size(); ++i) {
    const address start = block.start + kernel.arguments[i].offset;
    const address_range shared{std::max(range.begin, start),
                               std::min(range.end, start + kernel.arguments[i].size)};
    if (shared.begin < shared.end)
      use(source{i, shared.begin - start, shared.end - shared.begin}, shared.begin);
  }
}

bool launch_memo::gather_evidence(const prepared_kernel& kernel, const object_graph& graph,
                                  const effects& uses) {
  structure_.clear();
  for (const piece& part : graph.pieces) {
    if (part.cookie() != 0 || (part.has_slots() && part.count > most_pieces))
      return false;
    if (part.is_node || part.is_index)
      append(structure_, {part.start, part.start + part.used});
    else
      for (std::size_t i = 0; part.has_slots() && i < part.count; ++i)
        add_structure(structure_, *part.element, part.start + part.first + i * part.element->size);
  }
  // An integer that the kernel uses as a pointer.
  for (index i = 1; i < uses.places().size(); ++i) {
    const format::access& access = kernel.code.accesses[i];
    const effects::place& parent = uses.places()[access.parent];
    if (parent.where != effects::place::host || uses.places()[i].pointer != nullptr)
      continue;
    const segment& holder = graph.segments[parent.segment];
    if (holder.may_stay)
      return false;
    if (const address at = parent.value + access.offset;
        holder.start <= at && at + sizeof at <= holder.start + holder.used)
      append(structure_, {at, at + sizeof at});
  }

  checked_.clear();
  evidence_.clear();
  for (const address_range range : structure_) {
    if (evidence_.size() + (range.end - range.begin) > most_evidence)
      return false;
    for_each_source(kernel, graph, range, [&](source part, address start) {
      part.position = evidence_.size();
      checked_.push_back(part);
      evidence_.insert(evidence_.end(), pointer_to(start), pointer_to(start + part.size));
    });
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
  join_overlapping(structure_);
  for (const format::input& input : entry_->inputs) {
    const address at = uses.places()[input.source].value + input.offset;
    const address end = at + input.size;
    auto covered = std::ranges::upper_bound(structure_, at, {}, &address_range::end);
    for (address next = at; next < end; next = covered++->end) {
      const bool is_last = covered == structure_.end() || covered->begin >= end;
      if (const address_range open{next, is_last ? end : covered->begin}; open.begin < open.end)
        for_each_source(kernel, graph, open, [&](source part, address start) {
          part.position = input.position + (start - at);
          refreshed_.push_back(part);
        });
      if (is_last)
        break;
    }
  }
}

bool launch_memo::matches(const memo_key& key, const launch_arguments& arguments) const {
  if (arguments.count != key.kernel->arguments.size() || (may_rewire_residents_ && has_exposed_residents()))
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
  auto found = std::ranges::find_if(
      memos_, [&](const launch_memo& memo) { return memo.key() == key && memo.matches(key, arguments); });
  return found != memos_.end() ? &*found : nullptr;
}

} // namespace kernelc::detail
