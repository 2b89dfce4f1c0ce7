#include "launch/kept_image.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

/// Sending this much more costs less than another transfer.
constexpr std::size_t largest_gap = std::size_t{64} << 10;

} // namespace

bool kept_image::can_keep(const image& layout) {
  return std::ranges::none_of(layout.unstaged(), [&](index i) { return layout.route(i).uploads; });
}

kept_image::kept_image(const object_graph& graph, const image& layout, const std::byte* staging,
                       memory_handle memory, std::span<const address_range> structure)
    : memory_(std::move(memory)), base_(layout.range().begin),
      sent_(staging, staging + layout.uploaded().end) {
  for (const index i : layout.staged()) {
    const segment& whole = graph.segments[i];
    if (layout.route(i).uploads)
      for_each_part_outside({whole.start, whole.start + whole.used}, structure, [&](address_range part) {
        data_.push_back({part.begin, layout.offset(i) + (part.begin - whole.start), part.end - part.begin});
      });
  }
}

std::size_t kept_image::refresh(stream_state& stream) {
  std::size_t total = 0;
  byte_range changed;
  const auto send_changed = [&] {
    stream.upload(pointer_to(base_ + changed.begin), sent_.data() + changed.begin, changed.size());
    total += changed.size();
  };
  for (const data_range& data : data_) {
    std::byte* const known = sent_.data() + data.offset;
    if (std::memcmp(known, pointer_to(data.on_host), data.size) == 0)
      continue;
    std::memcpy(known, pointer_to(data.on_host), data.size);
    if (changed.size() == 0 || data.offset - changed.end > largest_gap) {
      send_changed();
      changed.begin = data.offset;
    }
    changed.end = data.offset + data.size;
  }
  send_changed();
  return total;
}

} // namespace kernelc::detail
