#include "launch/effects.hpp"

#include "marshal/resident_state.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

/// The compiler assumes that all deep accesses may overlap, so they count as one.
constexpr index deep_accessor = none - 1;

bool follows_pointers(const format::access& access) {
  return access.deep_reads || access.deep_writes || access.copied || access.copied_writes || access.escapes;
}

bool writes_deeply(const format::access& access) { return access.deep_writes || access.copied_writes; }

bool is_within(const segment& one, address start, std::size_t size) {
  return start - one.start <= one.used && size <= one.used - (start - one.start);
}

template <class T>
void add_once(std::vector<T>& values, T value) {
  if (values.empty() || values.back() != value)
    values.push_back(value);
}

} // namespace

bool effects::device_use::overlaps(const device_use& other) const {
  const bool is_vague = target.range.end == 0;
  const bool other_is_vague = other.target.range.end == 0;
  if ((is_vague && target.resident == nullptr) || (other_is_vague && other.target.resident == nullptr))
    return true;
  if (!is_vague && !other_is_vague)
    return target.range.overlaps(other.target.range);
  if (target.resident != other.target.resident)
    return false;
  const device_target& exact = is_vague ? other.target : target;
  const bool is_root = exact.range.overlaps(exact.resident->root_range());
  const bool is_above = is_root ? !exact.resident->is_root_pointed_to() : exact.is_only_rooted;
  return !(is_above && (is_vague ? *this : other).starts_below_root);
}

void effects::analyse(const kernel_plan& plan, object_graph& graph) {
  plan_ = &plan;
  graph_ = &graph;
  places_.clear();
  device_uses_.clear();
  residents_.clear();
  written_residents_.clear();
  rewired_residents_.clear();
  may_leak_image_ = false;

  const std::vector<format::access>& accesses = plan.code.accesses;
  places_.push_back(
      {.where = place::host, .value = graph.pieces[0].start, .segment = graph.piece_segments[0]});
  for (index i = 1; i < accesses.size(); ++i)
    places_.push_back(locate(accesses[i]));
  for (index i = 1; i < accesses.size(); ++i)
    apply(i);
  direct_use_count_ = device_uses_.size();
  for (index i = 0; i < accesses.size(); ++i) {
    if (!follows_pointers(accesses[i]))
      continue;
    if (places_[i].where == place::host)
      spread(places_[i].segment, writes_deeply(accesses[i]));
    else if (places_[i].where != place::nowhere)
      use_device_deeply(places_[i].target, writes_deeply(accesses[i]));
  }
  for (const device_target& one : graph.device_targets)
    if (one.resident != nullptr)
      add_once(residents_, one.resident);
  sort_unique(residents_);
  sort_unique(written_residents_);
  sort_unique(rewired_residents_);
  std::erase_if(rewired_residents_, [&](const resident_state* one) { return keeps_pointers(*one); });
}

void effects::choose_directions(const format::entry& entry, std::span<const address_range> outputs) {
  // Whatever an entry does not take as a parameter, it loads.
  for (index i = 1; i < places_.size() && entry.kind == format::entry_kind::general; ++i)
    if (places_[i].where == place::host &&
        (plan_->accesses[i].is_input_source || plan_->accesses[i].has_children))
      graph_->segments[places_[i].segment].is_read = true;
  segment& block = graph_->segment_of(0);
  block.has_slots = true;
  block.is_read = entry.block_address_position != format::no_offset;
  for (segment& one : graph_->segments)
    choose_directions(one, outputs);
}

/// A call that was not inlined may write anything, for all that the compiler knows; but not what is const.
bool effects::keeps_pointers(const resident_state& resident) const {
  for (index i = 1; i < places_.size(); ++i)
    if (plan_->code.accesses[i].stores && places_[i].target.resident == &resident &&
        places_[i].target.holds_pointers)
      return false;
  return resident.is_fixed_when_const() &&
         std::ranges::all_of(graph_->device_targets, [&](const device_target& one) {
           return one.resident == &resident ? one.is_const
                                            : one.resident == nullptr || one.resident->is_closed();
         });
}

effects::place effects::locate(const format::access& access) const {
  const place& parent = places_[access.parent];
  const address at = parent.value + access.offset;
  if (parent.where == place::nowhere)
    return {};
  if (parent.where == place::host)
    return locate_in_host(parent, at);

  resident_state* resident = parent.target.resident;
  if (resident != nullptr && parent.where == place::device && !is_capturing()) {
    if (const std::byte* bytes = resident->shadow(at, sizeof(address))) {
      const auto value = load<address>(bytes);
      if (const resident_state::root_pointer* known = resident->pointer_at(at))
        return {.where = place::device, .value = value, .target = known->target};
      return {.where = value == 0 ? place::nowhere : place::unknown, .target = {{}, nullptr, true}};
    }
  }
  return {.where = place::unknown,
          .target = {{}, resident != nullptr && resident->is_closed() ? resident : nullptr, true}};
}

effects::place effects::locate_in_host(const place& parent, address at) const {
  const segment& holder = graph_->segments[parent.segment];
  for (index i = holder.first_slot; i != none; i = graph_->slots[i].next) {
    const slot& one = graph_->slots[i];
    if (one.kind == slot_kind::hole && at - one.at < one.hole_type().size)
      return {};
    if (at - one.at >= one.words * sizeof(address) || (at - one.at) % sizeof(address) != 0)
      continue;
    if (one.kind == slot_kind::link)
      return {place::host, load<address>(pointer_to(at)), &one, graph_->piece_segments[one.target]};
    if (one.kind == slot_kind::device)
      return {place::device, one.value, &one, none, graph_->device_targets[one.target]};
    return {};
  }
  // No table calls this a pointer: it is null, or an integer that holds a device address.
  if (!is_within(holder, at, sizeof(address)) || load<address>(pointer_to(at)) == 0)
    return {};
  return {.where = place::unknown, .target = {{}, nullptr, true}};
}

void effects::apply(index position) {
  const format::access& access = plan_->code.accesses[position];
  const place& found = places_[position];
  const bool writes = access.writes || access.stores;
  const bool reads = access.reads || follows_pointers(access);
  // The host's reading of an input is an access too, which a write through another pointer would make stale.
  const bool gives_inputs = plan_->accesses[position].is_input_source;
  if (found.where == place::nowhere || !(reads || writes || gives_inputs))
    return;
  const index accessor = access.escapes ? deep_accessor : position;
  if (found.where != place::host) {
    use_device(found.target, accessor, writes);
    if (gives_inputs && access.escapes)
      use_device(found.target, position, false);
    return;
  }

  segment& target = graph_->segments[found.segment];
  target.is_read = target.is_read || reads;
  may_leak_image_ = may_leak_image_ || access.escapes;
  touch(target, accessor, writes);
  if (gives_inputs)
    touch(target, position, false);
  if (access.stores) {
    graph_->pieces[found.pointer->target].is_stored_to = true;
    target.is_exposed = target.is_exposed || found.pointer->is_raw;
  }
}

void effects::touch(segment& one, index accessor, bool writes) {
  if (one.accessor == none)
    one.accessor = accessor;
  if (one.accessor != accessor)
    one.has_many_accessors = true;
  if (writes)
    one.is_written = true;
}

/// Marks all that the pointers in a segment lead to, at any depth.
void effects::spread(index start, bool writes) {
  pending_.assign(1, start);
  while (!pending_.empty()) {
    const index first_slot = graph_->segments[pending_.back()].first_slot;
    pending_.pop_back();
    for (index i = first_slot; i != none; i = graph_->slots[i].next) {
      const slot& one = graph_->slots[i];
      if (one.kind == slot_kind::device) {
        use_device(graph_->device_targets[one.target], deep_accessor, writes);
        use_device_deeply(graph_->device_targets[one.target], writes);
      }
      if (one.kind != slot_kind::link)
        continue;
      const index position = graph_->piece_segments[one.target];
      segment& target = graph_->segments[position];
      prefetch_ahead(&one, -2048);
      prefetch_ahead(&target, -2048);
      if (writes ? target.is_deeply_written : target.is_deeply_read)
        continue;
      target.is_read = target.is_deeply_read = may_leak_image_ = true;
      target.is_deeply_written = writes;
      touch(target, deep_accessor, writes);
      if (target.first_slot != none)
        pending_.push_back(position);
    }
  }
}

void effects::use_device(const device_target& target, index accessor, bool writes) {
  device_uses_.push_back({target, accessor, writes});
  auto note_written = [&](resident_state* resident) {
    add_once(written_residents_, resident);
    if (target.holds_pointers && plan_->code.stores_pointers && resident->holds_pointers())
      add_once(rewired_residents_, resident);
  };
  if (writes && target.resident != nullptr)
    note_written(target.resident);
  // A pointer read from a resident that is not closed may lead back into it.
  if (writes && target.resident == nullptr && target.range.end == 0)
    for (const device_target& one : graph_->device_targets)
      if (one.resident != nullptr && !one.resident->is_closed())
        note_written(one.resident);
}

void effects::use_device_deeply(const device_target& target, bool writes) {
  if (!target.holds_pointers)
    return;
  if (target.resident != nullptr) {
    use_device({{}, target.resident, true}, deep_accessor, writes);
    // If a path leads back to the root, it goes on to all that the root points to.
    device_uses_.back().starts_below_root = target.is_only_rooted && !target.resident->is_root_pointed_to();
  }
  if (target.resident == nullptr || !target.resident->is_closed())
    device_uses_.push_back({{}, deep_accessor, writes});
}

bool effects::has_overlap() const {
  // Deep uses all share one accessor, so a conflict always involves what a direct access points to.
  for (const place& one : places_)
    if (one.where == place::host && graph_->segments[one.segment].is_written &&
        graph_->segments[one.segment].has_many_accessors)
      return true;
  for (std::size_t i = 0; i < direct_use_count_; ++i)
    for (std::size_t j = i + 1; j < device_uses_.size(); ++j) {
      const device_use& a = device_uses_[i];
      const device_use& b = device_uses_[j];
      if ((a.writes || b.writes) && a.accessor != b.accessor && a.overlaps(b))
        return true;
    }
  return false;
}

bool effects::is_aligned(index access) const {
  const place& found = places_[access];
  address value = found.value;
  if (found.where == place::host)
    value += misalignment(graph_->segments[found.segment]) - graph_->segments[found.segment].start;
  return found.where != place::unknown && value % wide_access == 0;
}

/// An input's bytes before relocation, or null if the host cannot read them.
const std::byte* effects::input_bytes(const format::input& input) const {
  const place& source = places_[input.source];
  const address at = source.value + input.offset;
  if (source.where == place::host)
    return is_within(graph_->segments[source.segment], at, input.size) ? pointer_to(at) : nullptr;
  // A graph would keep the values after the resident has changed.
  if (source.where == place::device && source.target.resident != nullptr && !is_capturing())
    return source.target.resident->shadow(at, input.size);
  return nullptr;
}

void effects::choose_directions(segment& one, std::span<const address_range> outputs) {
  prefetch_ahead(&one);
  if (!one.is_written) {
    one.uploads = one.is_read;
    return;
  }
  const auto parts = graph_->pieces_of(one);
  auto is_all_writable = [&] {
    return std::ranges::any_of(parts, [&](const auto& part) {
      return !graph_->pieces[part.piece].is_const && graph_->pieces[part.piece].size == one.size;
    });
  };
  const bool may_const_return = parts.size() == 1 || !is_all_writable();
  bool returns = false;
  bool compares = false;
  for (const auto& part : parts) {
    piece& candidate = graph_->pieces[part.piece];
    prefetch_ahead(&candidate);
    const bool is_const = candidate.is_const;
    if (is_const && !(may_const_return && (one.is_exposed || candidate.is_stored_to ||
                                           (candidate.element != nullptr && candidate.element->has_mutable))))
      continue;
    candidate.returns = returns = true;
    compares = compares || is_const;
  }
  // What another argument also reaches may be read through that one.
  const bool is_output = returns && !one.has_slots && !one.has_many_accessors && parts.size() == 1 &&
                         std::ranges::any_of(outputs, [&](const address_range& output) {
                           return output.begin == one.start && output.end == one.start + one.used;
                         });
  one.uploads = !is_output;
  one.returns = returns;
  one.compares = compares;
}

void effects::pack_inputs(const format::entry& entry, const std::byte* staging, std::byte* parameters) const {
  for (const format::input& input : entry.inputs) {
    const place& source = places_[input.source];
    const std::byte* bytes = nullptr;
    if (source.where != place::host)
      bytes = source.target.resident->shadow_bytes(source.value + input.offset);
    else if (const segment& holder = graph_->segments[source.segment]; holder.has_slots)
      bytes = staging + holder.offset + (source.value + input.offset - holder.start);
    else
      bytes = pointer_to(source.value + input.offset);
    std::memcpy(parameters + input.position, bytes, input.size);
  }
}

void effects::note_resident_writes() const {
  for (resident_state* resident : written_residents_) {
    bool to_root = false;
    bool is_deep = false;
    for (const device_use& use : device_uses_) {
      to_root = to_root || (use.writes && use.target.range.overlaps(resident->root_range()));
      is_deep = is_deep || (use.writes && use.target.range.end == 0);
    }
    resident->note_write(to_root, is_deep, std::ranges::binary_search(rewired_residents_, resident));
  }
}

} // namespace kernelc::detail
