#include "launch/statics.hpp"

#include "base/hand_over.hpp"

#include <algorithm>

namespace kernelc::detail {

std::unique_lock<std::recursive_mutex> statics::read_guards(const prepared_kernel& kernel) {
  unconstructed_.clear();
  if (!kernel.has_guards)
    return {};
  std::unique_lock constructing(immortal([] { return new std::recursive_mutex; }));
  for (const prepared_kernel::global& variable : kernel.globals)
    if (variable.guard != 0 &&
        __atomic_load_n(reinterpret_cast<const char*>(pointer_to(variable.guard)), __ATOMIC_ACQUIRE) == 0)
      unconstructed_.push_back(variable.location);
  if (unconstructed_.empty())
    constructing.unlock();
  return constructing;
}

void statics::find_pieces(const prepared_kernel& kernel, const object_graph& graph) {
  unchanged_.clear();
  pending_.clear();
  auto piece_at = [&](address location) {
    auto found = std::ranges::find_if(
        graph.pieces, [&](const piece& part) { return part.parent == 0 && part.start == location; });
    return found != graph.pieces.end() ? static_cast<index>(found - graph.pieces.begin()) : none;
  };
  for (const prepared_kernel::global& variable : kernel.globals) {
    const index guard = variable.guard != 0 ? piece_at(variable.guard) : none;
    if (guard == none)
      continue;
    const index object = piece_at(variable.location);
    if (std::ranges::find(unconstructed_, variable.location) == unconstructed_.end()) {
      unchanged_.push_back(guard);
      if (object != none && graph.pieces[object].is_const && !variable.type->has_mutable)
        unchanged_.push_back(object);
    } else if (!variable.type->is_flat) {
      pending_.push_back({object, guard, variable.type});
    }
  }
}

} // namespace kernelc::detail
