#include "residency/root_shadow.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace kernelc::detail {

void root_shadow::take(const object_graph& graph, const image& layout, std::vector<std::byte> bytes) {
  const index root = graph.piece_segments[0];
  assert(bytes.size() == graph.segments[root].used && bytes.size() <= largest);
  is_valid_ = false;
  std::vector<bool> is_reached_from_below(graph.segments.size());
  is_reached_from_below[root] = true;
  for (const slot& pointer : graph.slots)
    if (pointer.kind == slot_kind::link && graph.piece_segments[pointer.holder] != root)
      is_reached_from_below[graph.piece_segments[pointer.target]] = true;

  pointers_.clear();
  for (index i = graph.segments[root].first_slot; i != none; i = graph.slots[i].next) {
    const slot& pointer = graph.slots[i];
    const address at = layout.to_device(pointer.holder, pointer.at);
    if (pointer.kind == slot_kind::device) {
      const device_target& target = graph.device_targets[pointer.target];
      pointers_.push_back({.at = at,
                           .target = target.range,
                           .is_in_resident = target.home != nullptr,
                           .holds_pointers = target.holds_pointers});
    } else if (pointer.kind == slot_kind::link) {
      const index target = graph.piece_segments[pointer.target];
      const address start = layout.device_address(target);
      for (std::size_t word = 0; word < pointer.words; ++word)
        pointers_.push_back({.at = at + word * sizeof(address),
                             .target = {start, start + graph.segments[target].size},
                             .is_own = true,
                             .is_in_resident = true,
                             .holds_pointers = graph.segments[target].has_slots,
                             .is_only_rooted = !is_reached_from_below[target]});
    }
  }
  start_ = layout.device_address(root);
  bytes_ = std::move(bytes);
  is_valid_ = true;
}

const std::byte* root_shadow::find(address location, std::size_t size) const {
  if (!is_valid_)
    return nullptr;
  const std::size_t offset = location - start_;
  return offset <= bytes_.size() && size <= bytes_.size() - offset ? bytes_.data() + offset : nullptr;
}

const root_shadow::root_pointer* root_shadow::pointer_at(address location) const {
  auto found = std::ranges::find(pointers_, location, &root_pointer::at);
  return found == pointers_.end() ? nullptr : &*found;
}

} // namespace kernelc::detail
