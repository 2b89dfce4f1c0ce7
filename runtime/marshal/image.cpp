#include "marshal/image.hpp"

#include "base/share_work.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace kernelc::detail {
namespace {

/// From this size, an array's own transfer costs less than one more copy on the host.
constexpr std::size_t streamed_size = std::size_t{1} << 20;
/// From this size, an array is worth the padding that lets a warp read whole cache lines.
constexpr std::size_t line_aligned_size = 2048;

enum section : std::uint8_t {
  only_returns,
  uploads_and_returns,
  only_uploads,
  stays,
  unstaged,
  section_count
};

section section_of(const segment& one) {
  if (!one.has_slots && (!(one.uploads || one.returns) || (one.size >= streamed_size && !one.compares)))
    return unstaged;
  if (one.returns)
    return one.uploads ? uploads_and_returns : only_returns;
  return one.uploads ? only_uploads : stays;
}

std::size_t align_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

/// An argument may refer to a host-only member of another; for that argument, the member does travel.
void restore_inside_hole(const object_graph& graph, const segment& one, const slot& hole,
                         std::byte* destination, const std::byte* source) {
  const auto pieces = graph.pieces_of(one);
  const address end = hole.at + hole.hole_type().size;
  for (auto next = std::ranges::lower_bound(pieces, hole.at, {}, &object_graph::sorted_piece::start);
       next != pieces.end() && next->start < end; ++next) {
    const piece& inside = graph.pieces[next->piece];
    if (inside.end() <= end && !inside.has_holes())
      std::memcpy(destination + (inside.start - one.start), source + (inside.start - one.start), inside.used);
  }
}

} // namespace

void image::lay_out(object_graph& graph, std::size_t gap, index apart) {
  graph_ = &graph;
  apart_ = apart;
  std::array<std::size_t, section_count + 1> starts{};
  sections_.resize(graph.segments.size());
  bool is_touched = false;
  for (index i = 0; const segment& one : graph.segments) {
    prefetch_ahead(&one);
    const std::uint8_t home = sections_[i] = section_of(one);
    if (i++ == apart)
      continue;
    ++starts[home + 1];
    is_touched = is_touched || one.uploads || one.returns;
  }
  is_touched_ = is_touched;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  placement_.resize(starts.back());
  staged_count_ = starts[section::unstaged];
  returning_count_ = starts[only_uploads];
  auto next = starts;
  for (index i = 0; i < sections_.size(); ++i)
    if (i != apart)
      placement_[next[sections_[i]]++] = i;

  std::size_t size = 0;
  std::size_t alignment = allocation_alignment;
  for (std::size_t position = 0; const index i : placement_) {
    segment& one = graph.segments[i];
    prefetch_ahead(&one);
    const std::size_t needed = std::max<std::size_t>(wide_access, one.align);
    alignment = std::max(alignment, needed);
    one.offset =
        align_up(size, one.size >= line_aligned_size ? std::max(needed, allocation_alignment) : needed) +
        (one.keeps_phase ? one.start & (needed - 1) : 0);
    one.is_staged = position++ < staged_count_;
    if (__builtin_add_overflow(one.offset, one.size + gap, &size))
      throw out_of_memory("the arguments are larger than any device's memory");
  }
  size_ = size;
  alignment_ = alignment;

  auto extent = [&](section first, section last, std::size_t segment::* length) -> byte_range {
    if (starts[first] == starts[last + 1])
      return {};
    const segment& back = graph.segments[placement_[starts[last + 1] - 1]];
    return {graph.segments[placement_[starts[first]]].offset, back.offset + back.*length};
  };
  uploaded_ = extent(uploads_and_returns, only_uploads, &segment::used);
  returned_ = extent(only_returns, uploads_and_returns, &segment::size);
  staged_size_ = extent(only_returns, stays, &segment::size).end;
}

void image::place(address allocation, address apart) {
  base_ = align_up(allocation, alignment_);
  apart_address_ = apart;
}

index image::segment_at(address on_device) const {
  const std::size_t offset = on_device - base_;
  auto after =
      std::ranges::upper_bound(placement_, offset, {}, [&](index i) { return graph_->segments[i].offset; });
  if (after == placement_.begin())
    return none;
  const segment& found = graph_->segments[after[-1]];
  return offset - found.offset <= found.size ? after[-1] : none;
}

void image::write(const segment& one, std::byte* destination, device_view* view) const {
  const object_graph& graph = *graph_;
  const std::byte* source = view != nullptr ? view->read(one.start, one.used) : pointer_to(one.start);
  // Slots give an array's cookie, and all of a stand-in, whose control block other threads may be changing.
  const piece& first = graph.pieces[graph.order[one.first_piece].piece];
  const std::size_t skipped = view != nullptr                      ? 0
                              : first.owner == ownership::stand_in ? first.size
                                                                   : first.cookie();
  std::memcpy(destination + skipped, source + skipped, one.used - skipped);

  for (index i = one.first_slot; one.has_holes && i != none; i = graph.slots[i].next) {
    const slot& hole = graph.slots[i];
    if (hole.kind != slot_kind::hole)
      continue;
    std::memset(destination + (hole.at - one.start), 0, hole.hole_type().size);
    restore_inside_hole(graph, one, hole, destination, source);
  }
  for (index i = one.first_slot; i != none; i = graph.slots[i].next) {
    const slot& pointer = graph.slots[i];
    prefetch_ahead(&pointer, -2048);
    const std::size_t offset = pointer.at - one.start;
    if (pointer.kind == slot_kind::link) {
      prefetch_ahead(&graph.segment_of(pointer.target), -2048);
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
    const segment& one = graph_->segments[i];
    if (one.uploads || one.has_slots)
      write(one, staging + one.offset, view);
  });
}

} // namespace kernelc::detail
