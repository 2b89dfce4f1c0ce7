// Code that was written for a CPU is full of pointers that a kernel has no use for: a name, a `void*
// user_data`, a callback. Such a *stray* keeps its value, and stops a launch only if the kernel may follow
// it.
//
// One at a fixed place is an access, for which the compiler knows. Of one that lies deeper, the compiler
// knows which types the kernel follows pointers to. Where it has lost track, it still knows which members the
// kernel's source names.
#include "launch/strays.hpp"

#include "marshal/find/stray_error.hpp"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <utility>

namespace kernelc::detail {
namespace {

constinit thread_local std::span<const memory_handle> current_scratch;

bool is_scratch(const device_target& target) {
  return std::ranges::any_of(current_scratch, [&](const memory_handle& memory) {
    return target.range.begin - address_of(memory.data()) < memory.size();
  });
}

/// Whether the kernel may write to device memory that outlives the call.
bool writes_lasting_memory(const format::compiled_kernel& code, const object_graph& graph,
                           const effects& uses) {
  const bool reaches_only_scratch = !current_scratch.empty() && !code.writes_through_integers &&
                                    std::ranges::all_of(graph.device_targets, is_scratch);
  return !reaches_only_scratch && std::ranges::any_of(uses.device_uses(), &device_use::writes);
}

/// The name of the member that is, or is an array of, the raw pointer at `location`. Empty if there is none.
std::string_view name_of_member(const type_table& type, std::size_t location, std::string_view own_name) {
  if (type.kind == format::type_kind::pointer)
    return own_name;
  if (type.kind == format::type_kind::array && type.held->size != 0)
    return name_of_member(*type.held, location % type.held->size, own_name);
  if (type.kind == format::type_kind::record)
    for (const member& part : std::views::reverse(type.members))
      if (part.type != nullptr && !part.type->is_flat && location - part.field->offset < part.type->size)
        return name_of_member(*part.type, location - part.field->offset, part.field->name);
  return {};
}

bool may_be_named(const format::pointer_uses& pointers, const object_graph& graph, const stray& found) {
  const piece& holder = graph.pieces[found.holder];
  // The first piece's members are parameters, which have no such note.
  if (pointers.reaches_unnamed || holder.element == nullptr || holder.element->size == 0 || found.holder == 0)
    return true;
  const std::string_view name =
      name_of_member(*holder.element, (found.at - holder.start - holder.first) % holder.element->size, {});
  return name.empty() || std::ranges::binary_search(pointers.named_members, name, std::less());
}

} // namespace

scratch_scope::scratch_scope(std::span<const memory_handle> scratch) noexcept
    : outer_(std::exchange(current_scratch, scratch)) {}
scratch_scope::~scratch_scope() { current_scratch = outer_; }

void check_strays(const prepared_kernel& kernel, const object_graph& graph, const effects& uses) {
  if (graph.strays.empty())
    return;
  const format::compiled_kernel& code = kernel.code;
  // A later kernel could follow what this one leaves in device memory.
  const bool may_leave_pointers = code.stores_pointers && writes_lasting_memory(code, graph, uses);
  const bool may_follow_any = code.pointers.follows_any || may_leave_pointers;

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
            (may_leave_pointers || found.type == nullptr ||
             (may_follow_any && may_be_named(code.pointers, graph, found)) ||
             std::ranges::binary_search(code.pointers.followed_types, found.type->name)));
  };
  std::vector<stray> used;
  std::ranges::copy_if(graph.strays, std::back_inserter(used), may_be_used);
  if (!used.empty())
    refuse_strays(graph, path_finder(graph, nullptr, kernel.subject), used, /*is_resident=*/false);
}

} // namespace kernelc::detail
