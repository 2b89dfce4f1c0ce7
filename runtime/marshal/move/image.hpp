// An *image* is one block of device memory that holds the segments of a graph. This gives the place of each
// segment in it, and its bytes as the device needs them.
//
//   | only returns | uploads and returns | only uploads | neither |   streamed or untouched   |
//   |<-------------------------- staged ------------------------->|
//
// So one copy takes the staged segments up and one brings them back. Large arrays are not staged: they are
// streamed from and to where they are.
#pragma once

#include "device/stream_state.hpp"
#include "marshal/device_view.hpp"
#include "marshal/move/routes.hpp"
#include "marshal/object_graph.hpp"

#include <cstddef>
#include <span>
#include <vector>

namespace kernelc::detail {

struct byte_range {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
};

/// The least alignment of any segment, unless its pieces need their host's.
inline constexpr std::size_t wide_access = 16;

/// The remainder that a segment's device address will leave when divided by `wide_access`.
inline std::size_t misalignment(const segment& whole, bool keeps_order) {
  return whole.keeps_phase || keeps_order ? whole.start % wide_access : 0;
}

class image {
public:
  /// At least `gap` bytes follow each segment, so that a pointer past its end is not the start of another.
  /// Both the graph and the routes must outlast the use of the image.
  void lay_out(const object_graph& graph, const routes& ways, std::size_t gap);

  /// How much device memory to give `place`.
  std::size_t allocation_size() const { return size_ + alignment_ - allocation_alignment; }
  void place(address allocation);
  /// After `place`, gives the device address of a segment that is outside the image.
  void place_outside(index segment, address location);

  /// Comes between the last of those and the next `segment_at`.
  void sort_outside();

  const segment_route& route(index segment) const { return ways_->segments[segment]; }
  bool piece_returns(index piece) const { return ways_->piece_returns[piece]; }
  std::size_t offset(index segment) const { return offsets_[segment]; }
  bool is_staged(index segment) const { return sections_[segment] < section::unstaged; }
  address device_address(index segment) const { return base_ + offsets_[segment]; }
  /// Where `location`, which lies in or just after the piece, is on the device.
  address to_device(index piece, address location) const {
    const index holder = graph_->piece_segments[piece];
    return device_address(holder) + (location - graph_->segments[holder].start);
  }
  /// The segment that a device address lies in or just after, or `none`.
  index segment_at(address on_device) const;
  /// Whether a device address lies in the image, or in a segment outside of it.
  bool holds(address on_device) const { return range().contains(on_device) || segment_at(on_device) != none; }

  /// Writes a segment as the device reads it. The source is host memory, unless there is a `view`.
  void write(const segment& whole, std::byte* destination, device_view* view) const;
  /// Writes all staged segments whose contents matter.
  void stage(std::byte* staging, device_view* view) const;

  address_range range() const { return {base_, base_ + size_}; }
  std::size_t staged_size() const { return staged_size_; }
  byte_range uploaded() const { return uploaded_; }
  byte_range returned() const { return returned_; }
  /// Whether the kernel touches any of it.
  bool is_touched() const { return is_touched_; }

  std::span<const index> segments() const { return placement_; }
  std::span<const index> outside() const { return outside_; }
  std::span<const index> staged() const { return segments().first(staged_count_); }
  std::span<const index> staged_returning() const { return segments().first(returning_count_); }
  std::span<const index> unstaged() const { return segments().subspan(staged_count_); }

private:
  enum class section : std::uint8_t {
    only_returns,
    uploads_and_returns,
    only_uploads,
    neither,
    unstaged,
    outside
  };
  static constexpr std::size_t section_count = static_cast<std::size_t>(section::outside) + 1;

  static section section_of(const segment& whole, segment_route way);
  void choose_sections();
  void assign_offsets(std::size_t gap);

  const object_graph* graph_ = nullptr;
  const routes* ways_ = nullptr;
  std::vector<index> placement_; ///< Sorted by offset.
  std::vector<index> ordered_;   ///< The segments that keep their order.
  std::vector<index> outside_;
  std::vector<section> sections_;
  std::vector<std::size_t> offsets_; ///< From `base_`, modulo 2^64 for the segments outside.
  std::size_t staged_count_ = 0;
  std::size_t returning_count_ = 0;
  std::size_t size_ = 0;
  std::size_t staged_size_ = 0;
  std::size_t alignment_ = allocation_alignment;
  byte_range uploaded_;
  byte_range returned_;
  bool is_touched_ = false;
  address base_ = 0;
};

} // namespace kernelc::detail
