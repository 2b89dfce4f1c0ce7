#include "launch/extents.hpp"

#include "format/transfers.hpp"
#include "marshal/find/end_pointers.hpp"
#include "marshal/path.hpp"

#include <algorithm>
#include <string>

namespace kernelc::detail {
namespace {

/// Whether all that travels there are single objects, none large enough to hold an array of the pointer's
/// type. An object that is a whole allocation is no element of a larger array, so it does not count.
bool lands_on_single_object(const object_graph& graph, const slot& pointer) {
  const auto raw = std::ranges::lower_bound(
      graph.raw_pointers, static_cast<index>(&pointer - graph.slots.data()), {}, &raw_pointer::slot);
  return raw->pointee != nullptr &&
         std::ranges::all_of(graph.pieces_of(graph.segment_of(pointer.target)), [&](const auto& part) {
           const piece& object = graph.pieces[part.piece];
           return object.is_object && !object.is_allocation() && object.size <= raw->pointee->size;
         });
}

/// Whether another raw pointer has the same value, as the two ends of an empty range do.
bool has_twin(const object_graph& graph, const slot& pointer) {
  return std::ranges::any_of(graph.raw_pointers, [&](const raw_pointer& raw) {
    return &graph.slots[raw.slot] != &pointer && graph.slots[raw.slot].value == pointer.value;
  });
}

bool is_used_as_end(const object_graph& graph, const doubtful_end& end, const format::pointer_steps& steps) {
  if (!steps.may_reach_ahead)
    return true;
  if (steps.is_used_as_start)
    return steps.is_compared && has_twin(graph, graph.slots[end.slot]);
  return steps.is_compared || end.has_partner;
}

} // namespace

void check_extents(const prepared_kernel& kernel, const object_graph& graph, const effects& uses) {
  if (graph.raw_pointers.empty())
    return;
  const path_finder paths(graph, nullptr, kernel.subject);
  const std::vector<doubtful_end> ends = find_doubtful_ends(graph);
  for (const doubtful_end& end : ends) {
    const slot& pointer = graph.slots[end.slot];
    if (!end.has_partner && uses.use_of(graph.piece_segments[pointer.holder]).is_followed)
      paths.fail(pointer.holder, pointer.at, doubtful_end_problem);
  }

  for (index i = 1; i < uses.places().size(); ++i) {
    const effects::place& found = uses.places()[i];
    const format::access& access = kernel.code.accesses[i];
    if (found.where != effects::place::host || !found.pointer->is_raw || found.pointer->is_claimed ||
        !(reads_target(access) || writes_target(access) || kernel.accesses[i].has_children))
      continue;
    const slot& pointer = *found.pointer;
    if (access.steps.is_indexed && lands_on_single_object(graph, pointer))
      paths.fail(pointer.holder, pointer.at,
                 std::string("is used as an array, but only the one object that it points to travels. ") +
                     raw_pointer_remedy);
    const auto position = static_cast<index>(&pointer - graph.slots.data());
    const auto end = std::ranges::lower_bound(ends, position, {}, &doubtful_end::slot);
    if (end != ends.end() && end->slot == position && !is_used_as_end(graph, *end, access.steps))
      paths.fail(pointer.holder, pointer.at, doubtful_end_problem);
  }
}

} // namespace kernelc::detail
