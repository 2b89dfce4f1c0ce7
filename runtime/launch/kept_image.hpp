// With `--track-memory`, a structure of many pointers that a kernel only reads stays on the device too, as
// part of a launch memo. Its pages are shared with other objects, so no protection tells of a change. Instead
// the host compares: the memo checks the pointers, and this checks the data between them, and sends what
// differs.
#pragma once

#include "marshal/move/image.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace kernelc::detail {

/// Calls `use` on each part of `range` that none of the sorted, disjoint `covered` ranges holds.
template <class Use>
void for_each_part_outside(address_range range, std::span<const address_range> covered, Use use) {
  for (auto next = std::ranges::upper_bound(covered, range.begin, {}, &address_range::end);
       next != covered.end() && next->begin < range.end; range.begin = next++->end)
    if (range.begin < next->begin)
      use(address_range{range.begin, next->begin});
  if (range.begin < range.end)
    use(range);
}

class kept_image {
public:
  /// Whether all that the image's kernel reads was staged.
  static bool can_keep(const image& layout);

  kept_image() = default;
  /// `staging` holds what went up to `memory`. `structure` are the host's bytes that the memo checks, sorted.
  kept_image(const object_graph& graph, const image& layout, const std::byte* staging, memory_handle memory,
             std::span<const address_range> structure);

  /// Enqueues the upload of the data that the host has changed, and returns its size.
  std::size_t refresh(stream_state& stream);
  std::size_t size() const { return sent_.size(); }

private:
  struct data_range {
    address on_host;
    std::size_t offset;
    std::size_t size;
  };

  memory_handle memory_;
  address base_ = 0;
  std::vector<std::byte> sent_;
  std::vector<data_range> data_; ///< Sorted by offset.
};

} // namespace kernelc::detail
