#include "launch/launch_memo.hpp"

#include "base/tracked_heap.hpp"
#include "device/memory/allocation.hpp"
#include "residency/exposure.hpp"

#include <algorithm>
#include <bit>

namespace kernelc::detail {
namespace {

bool is_marked_out(const launch_arguments& arguments, std::size_t position) {
  return arguments.outputs != nullptr && arguments.outputs[position].size != 0;
}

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

bool launch_memo::is_small(const object_graph& graph) {
  constexpr std::size_t most_pieces = 256;
  constexpr std::size_t most_bytes = 4096;
  if (graph.pieces.size() > most_pieces)
    return false;
  std::size_t bytes = 0;
  for (const segment& whole : graph.segments)
    bytes += whole.has_slots ? whole.used : 0;
  return bytes <= most_bytes;
}

bool launch_memo::record(const memo_key& key, const planned_launch& plan) {
  const auto& [arguments, graph, uses, allowed, entry, parameters, claims] = plan;
  forget();
  // Guards change without the bytes of any argument changing, and so does what leftover bytes point to.
  if (key.kernel->has_guards || graph.has_skipped_bytes || takes_tracked_inputs(entry, graph, uses) ||
      !gather_evidence(*key.kernel, graph, uses))
    return false;
  is_output_.clear();
  for (std::size_t i = 0; i < arguments.count; ++i)
    is_output_.push_back(is_marked_out(arguments, i));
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
  return true;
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
  guessed_blocks_.clear();
  for (const piece& part : graph.pieces) {
    if (part.cookie() != 0)
      return false;
    if (part.is_guessed)
      guessed_blocks_.push_back(tracked_heap->find(part.start));
    if (part.is_node || part.is_index || part.owner == ownership::stand_in)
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
    for_each_source(kernel, graph, range, [&](source part, address start) {
      part.position = evidence_.size();
      checked_.push_back(part);
      evidence_.insert(evidence_.end(), pointer_to(start), pointer_to(start + part.size));
    });
  }

  device_pointers_.clear();
  valid_in_epoch_ = 0;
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
    for_each_part_outside({at, at + input.size}, structure_, [&](address_range open) {
      for_each_source(kernel, graph, open, [&](source part, address start) {
        part.position = input.position + (start - at);
        refreshed_.push_back(part);
      });
    });
  }
}

bool launch_memo::matches(const memo_key& key, const launch_arguments& arguments) const {
  if (arguments.count != key.kernel->arguments.size() || (may_rewire_residents_ && has_exposed_residents()))
    return false;
  for (std::size_t i = 0; i < arguments.count; ++i)
    if (is_output_[i] != is_marked_out(arguments, i))
      return false;
  for (const heap_block& block : guessed_blocks_)
    if (const heap_block now = tracked_heap->find(block.start);
        now.start != block.start || now.size != block.size)
      return false;
  for (const source& checked : checked_)
    if (checked.size != 0 &&
        std::memcmp(checked.bytes(arguments), evidence_.data() + checked.position, checked.size) != 0)
      return false;
  return are_device_pointers_valid();
}

/// An address may have been freed, or may now be part of another allocation.
bool launch_memo::are_device_pointers_valid() const {
  const std::uint64_t epoch = device_memory_epoch();
  if (epoch == valid_in_epoch_)
    return true;
  bool are_stable = true;
  for (const device_pointer& pointer : device_pointers_) {
    const pointer_info now = classify(pointer_to(pointer.value));
    if (now.kind != memory_kind::device || now.is_freed || now.tag != nullptr ||
        address_of(now.base) != pointer.allocation.begin ||
        address_of(now.base) + now.size != pointer.allocation.end)
      return false;
    are_stable = are_stable && now.is_stable;
  }
  valid_in_epoch_ = are_stable ? epoch : 0;
  return true;
}

bool launch_memo::serves(const format::entry& entry) const {
  return &entry == entry_ ||
         (entry.inputs == entry_->inputs && entry.block_address_position == entry_->block_address_position);
}

void launch_memo::note_repeat(const config& shape, const format::entry& entry) {
  shape_ = shape;
  bare_entry_ = claims_.empty() && image_.size() == 0 ? &entry : nullptr;
}

std::span<const std::byte> launch_memo::refresh(const launch_arguments& arguments) {
  for (const source& input : refreshed_)
    std::memcpy(parameters_.data() + input.position, input.bytes(arguments), input.size);
  return parameters_;
}

launch_memo& memo_ring::make_room(const memo_key& key) {
  // A kernel whose pointers never repeat must not push the others out, nor take long to miss.
  constexpr std::size_t most_per_key = 12;
  std::array<launch_memo*, most_per_key> same{};
  std::size_t count = 0;
  for (launch_memo& memo : memos_)
    if (memo.key() == key && count < most_per_key)
      same[count++] = &memo;
  return count == most_per_key ? *same[next_of_key_++ % count] : memos_[next_++ % memos_.size()];
}

launch_memo* memo_ring::find(const memo_key& key, const launch_arguments& arguments) {
  // A loop comes to its memos in the order in which it recorded them.
  for (std::size_t tried = 0; tried < memos_.size(); ++tried) {
    const std::size_t position = (last_found_ + tried) % memos_.size();
    launch_memo& memo = memos_[position];
    if (memo.key() != key || !memo.matches(key, arguments))
      continue;
    last_found_ = position;
    if (const auto misses = large_misses_.find(key.kernel); misses != large_misses_.end())
      misses->second = 1;
    return &memo;
  }
  return nullptr;
}

bool memo_ring::is_worth_recording(const memo_key& key) {
  const std::size_t misses = ++large_misses_[key.kernel];
  return misses > 1 && std::has_single_bit(misses);
}

void memo_ring::trim(const launch_memo& latest) {
  constexpr std::size_t most_bytes = std::size_t{512} << 20;
  std::size_t bytes = latest.size();
  for (launch_memo& memo : memos_)
    if (&memo != &latest && (bytes += memo.size()) > most_bytes)
      bytes -= std::exchange(memo, {}).size();
}

} // namespace kernelc::detail
