#include "marshal/object_graph.hpp"

#include <algorithm>
#include <utility>

namespace kernelc::detail {
namespace {

/// Answers whether some raw pointer has a given value. Asked rarely, so it sorts on first use.
class loose_values {
public:
  explicit loose_values(const object_graph& graph) : graph_(graph) {}

  bool contains(address value) {
    if (!graph_.has_loose_slots)
      return false;
    if (values_.empty()) {
      for (const slot& pointer : graph_.slots)
        if (pointer.kind == slot_kind::loose || pointer.kind == slot_kind::unused)
          values_.push_back(pointer.value);
      std::ranges::sort(values_);
    }
    return std::ranges::binary_search(values_, value);
  }

private:
  const object_graph& graph_;
  std::vector<address> values_;
};

using sorted_piece = object_graph::sorted_piece;
constexpr auto is_before = [](const sorted_piece& a, const sorted_piece& b) { return a.start < b.start; };

/// Allocators hand out long ascending runs, so merging those takes few passes where a quicksort takes many.
void merge_runs(std::span<sorted_piece> order, std::span<sorted_piece> spare) {
  std::span<sorted_piece> from = order;
  for (std::size_t merges = 2; merges > 1; std::swap(from, spare)) {
    merges = 0;
    for (auto first = from.begin(); first != from.end(); ++merges) {
      const auto middle = std::is_sorted_until(first, from.end(), is_before);
      const auto last = std::is_sorted_until(middle, from.end(), is_before);
      std::merge(first, middle, middle, last, spare.begin() + (first - from.begin()), is_before);
      first = last;
    }
  }
  if (from.data() != order.data())
    std::ranges::copy(from, order.begin());
}

void sort_by_address(std::vector<sorted_piece>& order, std::vector<sorted_piece>& spare) {
  constexpr std::size_t few = 256;
  if (order.size() <= few)
    return std::sort(order.begin(), order.end(), is_before);
  spare.resize(order.size());
  // One run often holds nearly all, and then need not take part in each pass.
  auto begin = order.begin() + std::ssize(order) / 2;
  const auto end = std::is_sorted_until(begin, order.end(), is_before);
  while (begin != order.begin() && !is_before(*begin, begin[-1]))
    --begin;
  const auto run_size = static_cast<std::size_t>(end - begin);
  if (run_size < order.size() / 2)
    return merge_runs(order, spare);
  std::vector<sorted_piece> rest(order.begin(), begin);
  rest.insert(rest.end(), end, order.end());
  merge_runs(rest, std::span(spare).first(rest.size()));
  std::merge(rest.begin(), rest.end(), begin, end, spare.begin(), is_before);
  order.swap(spare);
}

} // namespace

void object_graph::clear() {
  pieces.clear();
  slots.clear();
  raw_pointers.clear();
  device_targets.clear();
  owners.clear();
  shared_uses.clear();
  strays.clear();
  allocators.clear();
  order.clear();
  segments.clear();
  has_loose_slots = has_skipped_bytes = false;
}

std::size_t object_graph::capacity_bytes() const {
  return pieces.capacity() * sizeof(piece) + slots.capacity() * sizeof(slot) +
         segments.capacity() * sizeof(segment);
}

void object_graph::merge(bool keep_seams) {
  order.resize(pieces.size());
  piece_segments.resize(pieces.size());
  for (index i = 0; i < pieces.size(); ++i) {
    prefetch_ahead(&pieces[i]);
    order[i] = {pieces[i].start, i};
  }
  sort_by_address(order, spare_order);

  // A raw pointer at the seam of two pieces may mean the end of one or the start of the other. Keeping the
  // two together makes both right.
  loose_values loose(*this);
  auto is_stand_in = [&](index position) {
    return pieces[order[position].piece].owner == ownership::stand_in;
  };
  auto joins = [&](index position, address end) {
    const address start = order[position].start;
    return start < end || (start == end && keep_seams && !is_stand_in(position) &&
                           !is_stand_in(position - 1) && loose.contains(start));
  };
  for (index position = 0; position < order.size();) {
    const index first = position;
    const address start = order[first].start;
    const piece& leader = pieces[order[first].piece];
    address end = start;
    address used_end = start;
    std::uint32_t align = 1;
    bool has_slots = false;
    do {
      const piece& part = pieces[order[position].piece];
      prefetch_ahead(&part);
      end = std::max(end, part.end());
      used_end = std::max(used_end, part.start + part.used);
      align = std::max(align, part.align);
      has_slots = has_slots || part.owner == ownership::stand_in || part.is_node || part.is_index ||
                  part.may_gain_slots || part.has_slots();
      piece_segments[order[position].piece] = static_cast<index>(segments.size());
    } while (++position < order.size() && (order[position].start == start || joins(position, end)));
    segment& added = segments.emplace_back();
    prefetch_ahead(&added);
    added = {.start = start,
             .size = end - start,
             .used = used_end - start,
             .first_piece = first,
             .piece_count = position - first,
             .align = align,
             .keeps_phase = position - first > 1 || leader.is_guessed ||
                            (align == 1 && leader.owner == ownership::borrowed),
             .has_slots = has_slots};
  }

  for (index i = 0; i < slots.size(); ++i) {
    prefetch_ahead(&slots[i]);
    segment& holder = segment_of(slots[i].holder);
    slots[i].next = holder.first_slot;
    holder.first_slot = i;
    holder.has_slots = true;
    if (slots[i].kind == slot_kind::hole)
      holder.has_holes = true;
    if (slots[i].kind == slot_kind::link && slots[i].can_write)
      segment_of(slots[i].target).has_raw_writer = true;
  }
}

index object_graph::find_segment(address location) const {
  auto after = std::ranges::upper_bound(segments, location, {}, &segment::start);
  if (after == segments.begin() || location > after[-1].end())
    return none;
  return static_cast<index>(after - segments.begin() - 1);
}

bool object_graph::link_if_inside(slot& loose) {
  const index found = find_segment(loose.value);
  if (found == none)
    return false;
  segment& target = segments[found];
  target.has_raw_writer = target.has_raw_writer || loose.can_write;
  loose.kind = slot_kind::link;
  loose.target = order[target.first_piece].piece;
  return true;
}

void object_graph::spread_raw_writers() {
  std::vector<index> holders;
  for (const raw_pointer& raw : raw_pointers)
    if (const slot& pointer = slots[raw.slot];
        pointer.kind == slot_kind::link && pointer.can_write && !pointer.leads_to_data)
      holders.push_back(piece_segments[pointer.target]);
  sort_unique(holders);
  while (!holders.empty()) {
    const index holder = holders.back();
    holders.pop_back();
    for (index i = segments[holder].first_slot; i != none; i = slots[i].next) {
      if (slots[i].kind != slot_kind::link || !pieces[slots[i].target].is_allocation())
        continue;
      segment& owned = segment_of(slots[i].target);
      if (!owned.has_raw_writer) {
        owned.has_raw_writer = true;
        holders.push_back(piece_segments[slots[i].target]);
      }
    }
  }
}

void object_graph::find_unowned_pieces(const segment& whole, std::vector<index>& found) const {
  std::vector<const piece*> allocations;
  for (const sorted_piece& part : pieces_of(whole))
    if (whole.piece_count > 1 && pieces[part.piece].is_allocation())
      allocations.push_back(&pieces[part.piece]);
  for (const sorted_piece& part : pieces_of(whole)) {
    const piece& candidate = pieces[part.piece];
    if (candidate.owner != ownership::borrowed && candidate.owner != ownership::shared)
      continue;
    const auto after = std::ranges::upper_bound(allocations, candidate.start, {}, &piece::start);
    // The walk of an array of bytes does not see the objects that were built in it.
    if (after == allocations.begin() || candidate.end() > after[-1]->end() ||
        (candidate.has_slots() && !after[-1]->has_slots()))
      found.push_back(part.piece);
  }
}

std::map<address, object_graph::use_counts> object_graph::count_shared_uses() const {
  // A pointer that is reached both as const and not is listed twice.
  std::vector<shared_use> uses = shared_uses;
  std::ranges::sort(uses, {}, &shared_use::at);
  std::map<address, use_counts> counts;
  address previous = 0;
  for (const shared_use& use : uses) {
    use_counts& count = counts[pieces[use.owner].start];
    if (std::exchange(previous, use.at) != use.at)
      ++(use.is_weak ? count.weak : count.strong);
  }
  return counts;
}

} // namespace kernelc::detail
