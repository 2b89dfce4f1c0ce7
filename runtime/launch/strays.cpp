// Code that was written for a CPU is full of pointers that a kernel has no use for: a name, a `void*
// user_data`, a callback. Such a *stray* keeps its value, and stops a launch only if the kernel may follow
// it.
//
// One at a fixed place is an access, for which the compiler knows. Of one that lies deeper, the compiler
// knows only which types the kernel follows pointers to, or that it has lost track.
#include "launch/strays.hpp"

#include "marshal/find/stray_error.hpp"

#include <algorithm>

namespace kernelc::detail {

void check_strays(const prepared_kernel& kernel, const object_graph& graph, const effects& uses) {
  if (graph.strays.empty())
    return;
  const format::compiled_kernel& code = kernel.code;
  // A later kernel could follow what this one leaves in device memory.
  const bool may_follow_any =
      code.pointers.follows_any ||
      (code.stores_pointers && std::ranges::any_of(uses.device_uses(), &device_use::writes));

  std::vector<address> followed;
  for (index i = 1; i < code.accesses.size(); ++i) {
    const format::access& access = code.accesses[i];
    const effects::place& parent = uses.places()[access.parent];
    const bool is_used = access.reads || access.writes || access.stores || access.escapes;
    if (parent.where == effects::place::host &&
        (kernel.accesses[i].has_children || kernel.accesses[i].is_input_source ||
         (is_used && (access.is_dereferenced || may_follow_any))))
      followed.push_back(parent.value + access.offset);
  }
  sort_unique(followed);

  const auto may_be_used = [&](const stray& found) {
    if (found.cause == stray::refused_type)
      return true;
    if (found.cause == stray::function || found.cause == stray::erased_contents)
      return code.pointers.calls_functions;
    // Device code only compares a `FILE*`.
    if (found.type != nullptr && found.type->name == "_IO_FILE")
      return false;
    return std::ranges::binary_search(followed, found.at) ||
           (uses.use_of(graph.piece_segments[found.holder]).is_followed &&
            (may_follow_any || found.type == nullptr ||
             std::ranges::binary_search(code.pointers.followed_types, found.type->name)));
  };
  std::vector<stray> used;
  std::ranges::copy_if(graph.strays, std::back_inserter(used), may_be_used);
  if (!used.empty())
    refuse_strays(graph, path_finder(graph, nullptr, kernel.subject), used, /*is_resident=*/false);
}

} // namespace kernelc::detail
