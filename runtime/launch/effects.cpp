// Lays what the compiler knows of a kernel over one launch's arguments.
//
// The compiler knows paths, but no addresses. It lists the kernel's *accesses*: the pointers that the kernel
// loads from fixed places, starting at the argument block, each with what is done through it. For
//
//   [[kernel]] void k(const std::vector<float>& x, std::vector<std::vector<float>>& rows) {
//     rows[global_id()][0] = x[0];
//   }
//
// they are:
//
//   0  the argument block
//   1  at 0 in access 0: &x             nothing
//   2  at 0 in access 1: x.data()       reads
//   3  at 8 in access 0: &rows          nothing
//   4  at 0 in access 3: rows.data()    reads, and writes deeply: through pointers that it finds there
//
// The walk knows addresses, but not what the kernel does. `analyse` joins the two in three steps.
//
//   1. `locate` follows each path through the graph's slots, to a segment of host memory or a region of
//      device memory. Within a resident it goes on through the root's shadow; where that ends, the place is
//      unknown.
//   2. `apply` marks what each access itself reads and writes: here, it reads the storage of `x` and of
//      `rows`.
//   3. `spread` marks all that a deep access can reach: here, it writes the storage of every row.
//
// The compiler takes two arguments for two objects, and the type of a view for that of the memory under it.
// Where the addresses say otherwise, a kernel may change a pointer without the compiler having seen it. Steps
// 2 and 3 then count more as written: see `may_lose_track` and `lies_over_pointers`.
//
// The results are a `segment_use` for each segment and a list of `device_use`s. From them others decide what
// is transferred (directions.cpp), which entry may run (entry_choice.cpp) and what becomes of residents
// (launch_residents.cpp). If `x` is one of the rows, its storage is one segment that has two accessors and is
// written, so `has_overlap` rules out the tuned entry.
#include "launch/effects.hpp"

#include "format/transfers.hpp"
#include "marshal/move/image.hpp"
#include "residency/exposure.hpp"
#include "residency/resident_state.hpp"

#include <algorithm>
#include <cassert>

namespace kernelc::detail {
namespace {

bool is_within(const segment& whole, address start, std::size_t size) {
  return start - whole.start <= whole.used && size <= whole.used - (start - whole.start);
}

/// A place in device memory of which no more is known than that it lies in `resident`, if that is not null.
effects::place unknown_place(resident_state* resident = nullptr) {
  return {.where = effects::place::unknown, .region = {.resident = resident, .holds_pointers = true}};
}

/// The mark of a comparison also stands for the pointers that are found below an access. So this adds to
/// sorted segments those of the views that they lead to.
void add_views_below(const object_graph& graph, std::vector<index>& segments) {
  const std::vector<index> holders = segments;
  std::vector<bool> is_below(graph.pieces.size());
  for (index i = 1; i < graph.pieces.size(); ++i) {
    const index parent = graph.pieces[i].parent;
    is_below[i] = parent != none &&
                  (is_below[parent] || std::ranges::binary_search(holders, graph.piece_segments[parent]));
    if (is_below[i] && graph.pieces[i].owner == ownership::borrowed)
      segments.push_back(graph.piece_segments[i]);
  }
  sort_unique(segments);
}

} // namespace

bool device_use::overlaps(const device_use& other) const {
  if (!region.is_vague() && !other.region.is_vague())
    return region.range.overlaps(other.region.range);
  const device_use& vague = region.is_vague() ? *this : other;
  const device_region& second = region.is_vague() ? other.region : region;
  const resident_state* resident = vague.region.resident;
  if (resident == nullptr || (second.is_vague() && second.resident == nullptr))
    return true;
  // Only an exposed resident can be reached from outside, and only by something that is not closed.
  if (second.resident != resident)
    return resident->is_exposed() && second.is_in_resident &&
           (second.resident == nullptr || !second.resident->is_closed());
  const bool is_root = second.range.overlaps(resident->root_range());
  const bool is_above = is_root ? !resident->is_root_pointed_to() : second.is_only_rooted;
  return !(is_above && vague.starts_below_root);
}

void effects::analyse(const prepared_kernel& kernel, const object_graph& graph) {
  kernel_ = &kernel;
  graph_ = &graph;
  places_.clear();
  const std::vector<format::access>& accesses = kernel.code.accesses;
  places_.push_back(
      {.where = place::host, .value = graph.pieces[0].start, .segment = graph.piece_segments[0]});
  for (index i = 1; i < accesses.size(); ++i)
    places_.push_back(locate(accesses[i]));
  find_uses(/*writes_escaped=*/false);
  if (may_lose_track())
    find_uses(/*writes_escaped=*/true);
  find_ordered_segments();
}

void effects::find_uses(bool writes_escaped) {
  segment_uses_.assign(graph_->segments.size(), {});
  stored_pieces_.clear();
  device_uses_.clear();
  writes_host_memory_ = false;
  may_leak_image_ = false;

  const format::compiled_kernel& code = kernel_->code;
  for (index i = 1; i < code.accesses.size(); ++i)
    apply(i, writes_escaped);
  sort_unique(stored_pieces_);
  direct_use_count_ = device_uses_.size();
  for (index i = 0; i < code.accesses.size(); ++i) {
    const format::access& access = code.accesses[i];
    const place& found = places_[i];
    if ((access.copied || access.writes) && lies_over_pointers(found)) {
      if (access.writes)
        spread(places_[0].segment, /*writes=*/true);
      else
        spread(found.segment, code.writes_anywhere || writes_escaped);
    }
    if (!follows_pointers(access))
      continue;
    if (found.where == place::host)
      spread(found.segment, access.deep_writes || writes_escaped);
    else if (found.where != place::nowhere)
      use_device_deeply(found.region, access.deep_writes || writes_escaped);
  }
  if (std::ranges::any_of(code.accesses, &format::access::deep_stores))
    distrust_const();
  checked_use_count_ = device_uses_.size();
  // Of all the memory that is not the launch's, only such residents need to be told of a write.
  if (code.writes_through_integers && has_exposed_residents())
    device_uses_.push_back({unknown_place().region, deep_accessor, /*writes=*/true});
}

/// Which of the deep writes casts const away is not known.
void effects::distrust_const() {
  for (segment_use& use : segment_uses_)
    use.is_stored_raw = use.is_stored_raw || use.is_deeply_written;
  for (device_use& use : device_uses_)
    use.stores = use.stores || use.writes;
}

/// Whether the pointer is a view of plain data, but the host memory under it has pointers.
bool effects::lies_over_pointers(const place& found) const {
  if (found.where != place::host || found.pointer == nullptr || !graph_->segments[found.segment].has_slots)
    return false;
  if (found.pointer->is_raw && !found.pointer->is_claimed)
    return found.pointer->leads_to_data;
  const piece& viewed = graph_->pieces[found.pointer->target];
  if (viewed.has_slots() || viewed.owner != ownership::borrowed || viewed.may_gain_slots)
    return false;
  for (index i = graph_->segments[found.segment].first_slot; i != none; i = graph_->slots[i].next) {
    const slot& pointer = graph_->slots[i];
    if (address_range{pointer.at, pointer.at + pointer.words * sizeof(address)}.overlaps(
            {viewed.start, viewed.end()}))
      return true;
  }
  return false;
}

/// Whether the kernel may replace, through one access, a pointer that it loads through another. The compiler
/// took that pointer for fixed, but it can then be any that escaped: `k(a, a, b)` may swap the first and the
/// last.
bool effects::may_lose_track() const {
  if (!kernel_->code.stores_pointers)
    return false;
  for (index i = 1; i < places_.size(); ++i) {
    const place& found = places_[i];
    if (!kernel_->accesses[i].has_children || found.where == place::nowhere)
      continue;
    const auto changes_it = [&](const device_use& use) {
      return use.writes && use.accessor != i && use.overlaps({found.region, i});
    };
    if (found.where == place::host
            ? use_of(found.segment).is_written && use_of(found.segment).has_many_accessors
            : std::ranges::any_of(device_uses().first(checked_use_count_), changes_it))
      return true;
  }
  return false;
}

effects::place effects::locate(const format::access& access) const {
  assert(access.parent < places_.size() && "parents come first");
  const place& parent = places_[access.parent];
  if (parent.where == place::nowhere)
    return {};
  if (parent.where == place::host)
    return locate_in_host(access, parent);

  // A graph would keep what it learnt here after the resident has changed.
  resident_state* resident = parent.region.resident;
  const address at = parent.value + access.offset;
  const std::byte* bytes = resident != nullptr && parent.where == place::device && !is_capturing()
                               ? resident->shadow().find(at, sizeof(address))
                               : nullptr;
  if (bytes == nullptr)
    return unknown_place(resident != nullptr && resident->is_closed() ? resident : nullptr);
  const auto value = load<address>(bytes);
  const root_shadow::root_pointer* known = resident->shadow().pointer_at(at);
  if (known == nullptr)
    return value == 0 ? place{} : unknown_place();
  return {.where = place::device,
          .value = value,
          .region = {known->target, known->is_own ? resident : nullptr, known->holds_pointers,
                     known->is_in_resident, known->is_only_rooted}};
}

effects::place effects::locate_in_host(const format::access& access, const place& parent) const {
  const address at = parent.value + access.offset;
  const segment& holder = graph_->segments[parent.segment];
  for (index i = holder.first_slot; i != none; i = graph_->slots[i].next) {
    const slot& pointer = graph_->slots[i];
    if (pointer.kind == slot_kind::hole && at - pointer.at < pointer.hole_type().size)
      return {};
    if (at - pointer.at >= pointer.words * sizeof(address) || (at - pointer.at) % sizeof(address) != 0)
      continue;
    if (pointer.kind == slot_kind::link)
      return {place::host, load<address>(pointer_to(at)), &pointer, graph_->piece_segments[pointer.target]};
    if (pointer.kind == slot_kind::device)
      return {place::device, pointer.value, &pointer, none, region_of(pointer, access.steps.may_reach_back)};
    return {};
  }
  // No table calls this a pointer: it is null, or an integer that holds a device address.
  if (!is_within(holder, at, sizeof(address)) || load<address>(pointer_to(at)) == 0)
    return {};
  return unknown_place();
}

device_region effects::region_of(const slot& pointer, bool may_step_back) const {
  const device_target& target = graph_->device_targets[pointer.target];
  device_region region{target.range, resident_with_root(target), target.holds_pointers,
                       target.home != nullptr};
  // The start of one allocation may also be the end of another, if another library made that one.
  if (may_step_back && pointer.is_raw && pointer.value == target.allocation.begin) {
    const pointer_info before = classify(pointer_to(pointer.value - 1));
    if (before.kind == memory_kind::device && !before.is_freed &&
        address_of(before.base) + before.size == pointer.value)
      region.range.begin = address_of(before.base);
  }
  return region;
}

void effects::apply(index position, bool writes_escaped) {
  const format::access& access = kernel_->code.accesses[position];
  const place& found = places_[position];
  const bool writes = writes_target(access) || (access.escapes && writes_escaped);
  const bool reads = reads_target(access);
  // The host's reading of an input is an access too, which a write through another pointer would make stale.
  const bool gives_inputs = kernel_->accesses[position].is_input_source;
  if (found.where == place::nowhere || !(reads || writes || gives_inputs))
    return;
  const index accessor = access.escapes ? deep_accessor : position;
  if (found.where != place::host) {
    device_uses_.push_back({found.region, accessor, writes, access.stores});
    if (gives_inputs && access.escapes)
      device_uses_.push_back({found.region, position});
    return;
  }

  segment_use& target = segment_uses_[found.segment];
  target.is_read = target.is_read || reads;
  may_leak_image_ = may_leak_image_ || access.escapes;
  touch(target, accessor, writes);
  if (gives_inputs)
    touch(target, position, false);
  if (access.stores) {
    stored_pieces_.push_back(found.pointer->target);
    target.is_stored_raw = target.is_stored_raw || found.pointer->is_raw;
  }
}

void effects::touch(segment_use& use, index accessor, bool writes) {
  if (use.accessor == none)
    use.accessor = accessor;
  if (use.accessor != accessor)
    use.has_many_accessors = true;
  if (writes)
    use.is_written = writes_host_memory_ = true;
}

/// Marks all that the pointers in a segment lead to, at any depth.
void effects::spread(index start, bool writes) {
  pending_.assign(1, start);
  while (!pending_.empty()) {
    const index holder = pending_.back();
    pending_.pop_back();
    segment_uses_[holder].is_followed = true;
    for (index i = graph_->segments[holder].first_slot; i != none; i = graph_->slots[i].next) {
      const slot& pointer = graph_->slots[i];
      if (pointer.kind == slot_kind::device) {
        const device_region region = region_of(pointer, /*may_step_back=*/true);
        device_uses_.push_back({region, deep_accessor, writes});
        use_device_deeply(region, writes);
      }
      if (pointer.kind != slot_kind::link)
        continue;
      const index position = graph_->piece_segments[pointer.target];
      segment_use& target = segment_uses_[position];
      prefetch_ahead(&pointer, -2048);
      prefetch_ahead(&graph_->segments[position], -2048);
      if (writes ? target.is_deeply_written : target.is_deeply_read)
        continue;
      target.is_read = target.is_deeply_read = may_leak_image_ = true;
      target.is_deeply_written = writes;
      touch(target, deep_accessor, writes);
      if (graph_->segments[position].first_slot != none)
        pending_.push_back(position);
    }
  }
}

void effects::use_device_deeply(const device_region& region, bool writes) {
  if (!region.holds_pointers)
    return;
  if (region.resident != nullptr)
    // If a path leads back to the root, it goes on to all that the root points to.
    device_uses_.push_back(
        {.region = unknown_place(region.resident).region,
         .accessor = deep_accessor,
         .writes = writes,
         .starts_below_root = region.is_only_rooted && !region.resident->is_root_pointed_to()});
  if (region.resident == nullptr || !region.resident->is_closed())
    device_uses_.push_back({unknown_place().region, deep_accessor, writes});
}

/// Two references into one array are two segments, which are otherwise placed wherever suits the transfers.
void effects::find_ordered_segments() {
  auto may_be_part_of_array = [&](index position) {
    return std::ranges::all_of(graph_->pieces_of(graph_->segments[position]), [&](const auto& part) {
      const piece& viewed = graph_->pieces[part.piece];
      return viewed.owner == ownership::borrowed || viewed.owner == ownership::shared;
    });
  };
  pending_.clear();
  for (index i = 0; i < places_.size(); ++i)
    if (kernel_->code.accesses[i].steps.is_compared && places_[i].where == place::host)
      pending_.push_back(places_[i].segment);
  sort_unique(pending_);
  if (std::ranges::any_of(pending_, [&](index position) { return graph_->segments[position].has_slots; }))
    add_views_below(*graph_, pending_);
  std::erase(pending_, graph_->piece_segments[0]);
  std::erase_if(pending_, [&](index position) { return !may_be_part_of_array(position); });
  if (pending_.size() > 1)
    for (const index position : pending_)
      segment_uses_[position].keeps_order = true;
}

bool effects::is_stored_to(index piece) const { return std::ranges::binary_search(stored_pieces_, piece); }

bool effects::has_overlap() const {
  // Deep uses all share one accessor, so a conflict always involves what a direct access points to.
  for (const place& found : places_)
    if (found.where == place::host && use_of(found.segment).is_written &&
        use_of(found.segment).has_many_accessors)
      return true;
  for (std::size_t i = 0; i < direct_use_count_; ++i)
    for (std::size_t j = i + 1; j < checked_use_count_; ++j) {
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
  if (found.where == place::host) {
    const segment& whole = graph_->segments[found.segment];
    value += misalignment(whole, use_of(found.segment).keeps_order) - whole.start;
  }
  return found.where != place::unknown && value % wide_access == 0;
}

bool effects::can_read(const format::input& input) const {
  const place& source = places_[input.source];
  const address at = source.value + input.offset;
  if (source.where == place::host)
    return is_within(graph_->segments[source.segment], at, input.size);
  return source.where == place::device && source.region.resident != nullptr && !is_capturing() &&
         source.region.resident->shadow().find(at, input.size) != nullptr;
}

} // namespace kernelc::detail
