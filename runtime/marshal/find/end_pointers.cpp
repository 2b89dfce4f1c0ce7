#include "marshal/find/end_pointers.hpp"

#include "base/tracked_heap.hpp"
#include "marshal/find/host_memory.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

/// Whether the last bytes of a `type` may be an array of elements of this size. The tables do not describe
/// plain bytes, so any but a scalar may.
bool may_end_in_array(const type_table& type, std::size_t element_size) {
  if (type.size <= element_size)
    return false;
  if (type.is_flat)
    return type.size != type.align || type.size > sizeof(address);
  if (type.kind == format::type_kind::array)
    return type.held->size == element_size || may_end_in_array(*type.held, element_size);
  for (const member& part : type.members)
    if (part.type != nullptr && part.field->offset + part.type->size == type.size)
      return may_end_in_array(*part.type, element_size);
  return type.kind == format::type_kind::record;
}

/// Whether a pointer to the end of the segment can mean nothing else.
bool has_certain_end(const object_graph& graph, const segment& whole) {
  if (tracked_heap != nullptr && tracked_heap->find(whole.end()).end() == whole.end())
    return true;
  return std::ranges::any_of(graph.pieces_of(whole), [&](const object_graph::sorted_piece& part) {
    const piece& last = graph.pieces[part.piece];
    return last.end() == whole.end() &&
           (last.size == 0 || (last.is_allocation() && is_followed_by_gap(last.owner)));
  });
}

} // namespace

bool array_ends::is_neighbour(const raw_pointer& raw) {
  const address value = graph_.slots[raw.slot].value;
  const index found = graph_.find_segment(value);
  if (found == none || value != graph_.segments[found].end())
    return false;
  const std::size_t size = raw.pointee != nullptr ? raw.pointee->size : 0;
  const auto [answer, is_new] = known_.try_emplace({found, size});
  if (is_new)
    answer->second = std::ranges::none_of(graph_.pieces_of(graph_.segments[found]), [&](const auto& part) {
      const piece& last = graph_.pieces[part.piece];
      const bool is_array = !last.is_object && (last.element == nullptr || last.element->size == size ||
                                                size <= 1 || last.size == 0);
      return last.end() == value &&
             (is_array || last.is_allocation() || may_end_in_array(*last.element, size));
    });
  return answer->second;
}

std::vector<doubtful_end> find_doubtful_ends(const object_graph& graph) {
  auto target_of = [&](const slot& pointer) { return graph.piece_segments[pointer.target]; };
  std::vector<doubtful_end> doubtful;
  std::map<index, bool> is_certain; // By segment.
  for (const raw_pointer& raw : graph.raw_pointers) {
    const slot& pointer = graph.slots[raw.slot];
    if (pointer.kind != slot_kind::link || pointer.is_claimed ||
        pointer.value != graph.segment_of(pointer.target).end())
      continue;
    const auto [answer, is_new] = is_certain.try_emplace(target_of(pointer));
    if (is_new)
      answer->second = has_certain_end(graph, graph.segment_of(pointer.target));
    if (!answer->second)
      doubtful.push_back({raw.slot});
  }
  if (doubtful.empty())
    return doubtful;

  std::vector<std::pair<index, index>> partners; // A piece, and a segment in which it has a stake.
  for (const slot& pointer : graph.slots)
    if (pointer.kind == slot_kind::link &&
        (pointer.is_raw ? pointer.value != graph.segment_of(pointer.target).end()
                        : graph.pieces[pointer.target].is_allocation()))
      partners.emplace_back(pointer.holder, target_of(pointer));
  sort_unique(partners);
  for (doubtful_end& end : doubtful) {
    const slot& pointer = graph.slots[end.slot];
    end.has_partner = graph.piece_segments[pointer.holder] == target_of(pointer) ||
                      std::ranges::binary_search(partners, std::pair(pointer.holder, target_of(pointer)));
  }
  return doubtful;
}

} // namespace kernelc::detail
