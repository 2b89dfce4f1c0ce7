// The place of each segment in one block of device memory, and its bytes as the device needs them.
//
//   | only returns | uploads and returns | only uploads | neither |   streamed or untouched   |
//   |<-------------------------- staged ------------------------->|
//
// So one copy takes the staged segments up and one brings them back. Large arrays are not staged: they are
// streamed from and to where they are.
#pragma once

#include "device/stream_state.hpp"
#include "marshal/device_view.hpp"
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
inline std::size_t misalignment(const segment& one) { return one.keeps_phase ? one.start % wide_access : 0; }

class image {
public:
  /// Needs the segments' `uploads`, `returns` and `compares`. At least `gap` bytes follow each segment, so
  /// that a pointer past its end is not the start of another. The segment `apart` gets no place.
  void lay_out(object_graph& graph, std::size_t gap, index apart = none);

  /// How much device memory to give `place`.
  std::size_t allocation_size() const { return size_ + alignment_ - allocation_alignment; }
  void place(address allocation, address apart = 0);

  address device_address(index segment) const {
    return segment == apart_ ? apart_address_ : base_ + graph_->segments[segment].offset;
  }
  /// Where `location`, which lies in or just after the piece, is on the device.
  address to_device(index piece, address location) const {
    const index holder = graph_->piece_segments[piece];
    return device_address(holder) + (location - graph_->segments[holder].start);
  }
  /// The segment that a device address lies in or just after, or `none`.
  index segment_at(address on_device) const;

  /// Writes a segment as the device reads it. The source is host memory, unless there is a `view`.
  void write(const segment& one, std::byte* destination, device_view* view) const;
  /// Writes all staged segments whose contents matter.
  void stage(std::byte* staging, device_view* view) const;

  address_range range() const { return {base_, base_ + size_}; }
  std::size_t staged_size() const { return staged_size_; }
  byte_range uploaded() const { return uploaded_; }
  byte_range returned() const { return returned_; }
  /// Whether the kernel touches any of it.
  bool is_touched() const { return is_touched_; }

  std::span<const index> segments() const { return placement_; }
  std::span<const index> staged() const { return segments().first(staged_count_); }
  std::span<const index> staged_returning() const { return segments().first(returning_count_); }
  std::span<const index> unstaged() const { return segments().subspan(staged_count_); }

private:
  object_graph* graph_ = nullptr;
  std::vector<index> placement_;       ///< Sorted by offset.
  std::vector<std::uint8_t> sections_; ///< Room for `lay_out`.
  std::size_t staged_count_ = 0;
  std::size_t returning_count_ = 0;
  std::size_t size_ = 0;
  std::size_t staged_size_ = 0;
  std::size_t alignment_ = allocation_alignment;
  byte_range uploaded_;
  byte_range returned_;
  bool is_touched_ = false;
  address base_ = 0;
  index apart_ = none;
  address apart_address_ = 0;
};

} // namespace kernelc::detail
