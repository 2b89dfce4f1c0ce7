#include "marshal/move/image.hpp"

#include "base/share_work.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <array>
#include <cassert>
#include <numeric>

namespace kernelc::detail {
namespace {

/// From this size, an array's own transfer costs less than one more copy on the host.
constexpr std::size_t streamed_size = std::size_t{1} << 20;
/// From this size, an array is worth the padding that lets a warp read whole cache lines.
constexpr std::size_t line_aligned_size = 2048;

/// Segments that keep their order also keep a gap of up to this size. It is transferred with them.
constexpr std::size_t largest_kept_gap = std::size_t{1} << 20;

std::size_t align_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

/// An argument may refer to a host-only member of another; for that argument, the member does travel.
void restore_inside_hole(const object_graph& graph, const segment& whole, const slot& hole,
                         std::byte* destination, const std::byte* source) {
  const auto pieces = graph.pieces_of(whole);
  const address end = hole.at + hole.hole_type().size;
  for (auto next = std::ranges::lower_bound(pieces, hole.at, {}, &object_graph::sorted_piece::start);
       next != pieces.end() && next->start < end; ++next) {
    const piece& inside = graph.pieces[next->piece];
    if (inside.end() <= end && !inside.has_holes())
      std::memcpy(destination + (inside.start - whole.start), source + (inside.start - whole.start),
                  inside.used);
  }
}

} // namespace

image::section image::section_of(const segment& whole, segment_route way) {
  if (way.is_outside_image)
    return section::outside;
  if (!whole.has_slots && (!(way.uploads || way.returns) || (whole.size >= streamed_size && !way.compares)))
    return section::unstaged;
  if (way.returns)
    return way.uploads ? section::uploads_and_returns : section::only_returns;
  return way.uploads ? section::only_uploads : section::neither;
}

void image::choose_sections() {
  sections_.resize(graph_->segments.size());
  ordered_.clear();
  // The segments that keep their order share a section: that of one segment with all of their needs.
  segment together;
  segment_route way_together;
  bool is_touched = false;
  for (index i = 0; i < sections_.size(); ++i) {
    const segment& whole = graph_->segments[i];
    const segment_route way = route(i);
    prefetch_ahead(&whole);
    sections_[i] = section_of(whole, way);
    is_touched = is_touched || way.uploads || way.returns;
    if (!way.keeps_order)
      continue;
    ordered_.push_back(i);
    together.size = std::max(together.size, whole.size);
    together.has_slots = together.has_slots || whole.has_slots;
    way_together = {.uploads = way_together.uploads || way.uploads,
                    .returns = way_together.returns || way.returns,
                    .compares = way_together.compares || way.compares};
  }
  is_touched_ = is_touched;
  for (const index i : ordered_)
    sections_[i] = section_of(together, way_together);
}

void image::lay_out(const object_graph& graph, const routes& ways, std::size_t gap) {
  assert(ways.segments.size() == graph.segments.size());
  graph_ = &graph;
  ways_ = &ways;
  outside_.clear();
  choose_sections();

  auto number = [](section home) { return static_cast<std::size_t>(home); };
  std::array<std::size_t, section_count + 1> starts{};
  for (const section home : sections_)
    ++starts[number(home) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  placement_.resize(starts.back());
  auto next = starts;
  for (const index i : ordered_)
    placement_[next[number(sections_[i])]++] = i;
  for (index i = 0; i < sections_.size(); ++i)
    if (!route(i).keeps_order)
      placement_[next[number(sections_[i])]++] = i;
  placement_.resize(starts[number(section::outside)]);
  staged_count_ = starts[number(section::unstaged)];
  returning_count_ = starts[number(section::only_uploads)];
  assign_offsets(gap);

  auto extent = [&](section first, section last, std::size_t segment::* length) -> byte_range {
    const std::size_t begin = starts[number(first)];
    const std::size_t end = starts[number(last) + 1];
    if (begin == end)
      return {};
    const index back = placement_[end - 1];
    return {offsets_[placement_[begin]], offsets_[back] + graph.segments[back].*length};
  };
  uploaded_ = extent(section::uploads_and_returns, section::only_uploads, &segment::used);
  returned_ = extent(section::only_returns, section::uploads_and_returns, &segment::size);
  staged_size_ = extent(section::only_returns, section::neither, &segment::size).end;
}

void image::assign_offsets(std::size_t gap) {
  offsets_.resize(sections_.size());
  std::size_t ordered_align = wide_access;
  for (const index i : ordered_)
    ordered_align = std::max<std::size_t>(ordered_align, graph_->segments[i].align);

  std::size_t size = 0;
  std::size_t alignment = allocation_alignment;
  const segment* last_ordered = nullptr;
  for (const index i : placement_) {
    const segment& whole = graph_->segments[i];
    prefetch_ahead(&whole);
    const bool keeps_order = route(i).keeps_order;
    const std::size_t needed = keeps_order ? ordered_align : std::max<std::size_t>(wide_access, whole.align);
    alignment = std::max(alignment, needed);
    if (keeps_order && last_ordered != nullptr && whole.start - last_ordered->end() <= largest_kept_gap)
      offsets_[i] = size - gap + (whole.start - last_ordered->end());
    else
      offsets_[i] =
          align_up(size, whole.size >= line_aligned_size ? std::max(needed, allocation_alignment) : needed) +
          (whole.keeps_phase || keeps_order ? whole.start & (needed - 1) : 0);
    last_ordered = keeps_order ? &whole : nullptr;
    if (__builtin_add_overflow(offsets_[i], whole.size + gap, &size))
      throw out_of_memory("the arguments are larger than any device's memory");
  }
  size_ = size;
  alignment_ = alignment;
}

void image::place(address allocation) { base_ = align_up(allocation, alignment_); }

void image::place_outside(index segment, address location) {
  assert(sections_[segment] == section::outside);
  offsets_[segment] = location - base_;
  outside_.push_back(segment);
}

void image::sort_outside() {
  std::ranges::sort(outside_, {}, [&](index i) { return offsets_[i]; });
}

index image::segment_at(address on_device) const {
  const std::size_t wanted = on_device - base_;
  const std::vector<index>& sorted = wanted < size_ ? placement_ : outside_;
  auto after = std::ranges::upper_bound(sorted, wanted, {}, [&](index i) { return offsets_[i]; });
  if (after == sorted.begin())
    return none;
  return wanted - offsets_[after[-1]] <= graph_->segments[after[-1]].size ? after[-1] : none;
}

void image::write(const segment& whole, std::byte* destination, device_view* view) const {
  const object_graph& graph = *graph_;
  const std::byte* source = view != nullptr ? view->read(whole.start, whole.used) : pointer_to(whole.start);
  // Slots give an array's cookie, and all of a stand-in, whose control block other threads may be changing.
  const piece& first = graph.pieces[graph.order[whole.first_piece].piece];
  const std::size_t skipped = view != nullptr                      ? 0
                              : first.owner == ownership::stand_in ? first.size
                                                                   : first.cookie();
  std::memcpy(destination + skipped, source + skipped, whole.used - skipped);

  for (index i = whole.first_slot; whole.has_holes && i != none; i = graph.slots[i].next) {
    const slot& hole = graph.slots[i];
    if (hole.kind != slot_kind::hole)
      continue;
    std::memset(destination + (hole.at - whole.start), 0, hole.hole_type().size);
    restore_inside_hole(graph, whole, hole, destination, source);
  }
  for (index i = whole.first_slot; i != none; i = graph.slots[i].next) {
    const slot& pointer = graph.slots[i];
    prefetch_ahead(&pointer, -2048);
    const std::size_t offset = pointer.at - whole.start;
    if (pointer.kind == slot_kind::link) {
      prefetch_ahead(&graph.segment_of(pointer.target), -2048);
      prefetch_ahead(&offsets_[graph.piece_segments[pointer.target]], -512);
      const address shift = to_device(pointer.target, pointer.value) - pointer.value;
      for (std::size_t at = offset; at < offset + pointer.words * sizeof(address); at += sizeof(address))
        store(destination + at, load<address>(source + at) + shift);
    } else if (pointer.kind == slot_kind::constant) {
      store(destination + offset, pointer.value);
    }
  }
}

void image::stage(std::byte* staging, device_view* view) const {
  // A view fetches as it is read, which only one thread may do.
  share_work(staged(), view == nullptr ? staged_size_ : 0, [&](index i) {
    if (route(i).uploads || graph_->segments[i].has_slots)
      write(graph_->segments[i], staging + offsets_[i], view);
  });
}

} // namespace kernelc::detail
