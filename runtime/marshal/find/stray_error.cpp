#include "marshal/find/stray_error.hpp"

#include "base/tracked_heap.hpp"
#include "marshal/find/end_pointers.hpp"
#include "marshal/find/host_memory.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace kernelc::detail {
namespace {

/// The offset of `location` in an object of this type, as if each array on the way had one element.
std::size_t offset_of_member(const type_table& type, std::size_t location) {
  if (type.kind == format::type_kind::array && type.held->size != 0)
    return offset_of_member(*type.held, location % type.held->size);
  for (const member& part : type.members)
    if (part.type != nullptr && !part.type->is_flat && location - part.field->offset < part.type->size)
      return part.field->offset + offset_of_member(*part.type, location - part.field->offset);
  return location;
}

/// Equal for the same member of two objects that are reached through the same member.
auto member_of_class(const object_graph& graph, const stray& found) {
  const auto locate = [&](index holder, address at) -> std::pair<const type_table*, std::size_t> {
    const piece* part = holder != none ? &graph.pieces[holder] : nullptr;
    if (part == nullptr || part->element == nullptr || part->element->size == 0)
      return {};
    return {part->element,
            offset_of_member(*part->element, (at - part->start - part->first) % part->element->size)};
  };
  const piece& holder = graph.pieces[found.holder];
  return std::tuple(found.cause, locate(found.holder, found.at), locate(holder.parent, holder.via));
}

/// Whether `location`, in an object of this type, is part of one of Eigen's classes.
bool lies_in_eigen(const type_table& type, std::size_t location) {
  if (type.name.starts_with("Eigen::") && type.kind == format::type_kind::record)
    return true;
  if (type.kind == format::type_kind::array && type.held->size != 0)
    return lies_in_eigen(*type.held, location % type.held->size);
  return std::ranges::any_of(type.members, [&](const member& part) {
    return part.type != nullptr && location - part.field->offset < part.type->size &&
           lies_in_eigen(*part.type, location - part.field->offset);
  });
}

/// Whether `--track-memory` would bring what it points to, as far as can be told without that option.
bool may_lie_in_heap(const stray& found) {
  constexpr address_range mappable{4096, address{1} << 47};
  const auto holds_it = [&](const loaded_segment& part) { return part.range.contains(found.value); };
  return tracked_heap == nullptr && mappable.contains(found.value) && !is_on_stack(found.value) &&
         (found.type == nullptr || found.type->kind != format::type_kind::refused) &&
         std::ranges::none_of(find_loaded_segments(), holds_it);
}

std::string describe(const stray& found, bool is_resident) {
  switch (found.cause) {
  case stray::host_memory:
    if (tracked_heap != nullptr && !tracked_heap->find(found.value))
      return std::string("points to host memory that does not travel, since ") +
             (is_on_stack(found.value) ? "it lies on the stack" : "it is static, mapped or freed") +
             ", and only the heap knows an array's length. Put it on the heap, capture it by reference, or "
             "use a std::span";
    return std::string("points to host memory that does not travel, since a raw pointer has no length. ") +
           raw_pointer_remedy +
           (!is_resident && may_lie_in_heap(found)
                ? ". Or link with --track-memory, under which a raw pointer brings its heap block"
                : "");
  case stray::freed_memory:
    return freed_memory_problem;
  case stray::function:
    return "points to a function that was not compiled for the device. Take the function's address "
           "in a file that kernelc compiles into the same program or library as the kernel. If "
           "you did, it uses what a GPU cannot do; call it directly from a kernel to see what. If only "
           "the host calls it, mark the member [[host_only]]";
  case stray::erased_contents:
    return "holds an object whose type was not compiled for the device. Put it into the " + found.type->name +
           " in a file that kernelc compiles into the same program or library as the kernel";
  case stray::refused_type:
    break;
  }
  return refusal_of(*found.type);
}

} // namespace

std::string refusal_of(const type_table& type) {
  // The remedy follows the reason on a second line.
  std::string text = "cannot travel: " + type.reason;
  if (const std::size_t end = text.find('\n'); end != std::string::npos)
    text.replace(end, 1, "; ");
  return text;
}

void refuse_strays(const object_graph& graph, const path_finder& paths, std::span<const stray> strays,
                   bool is_resident) {
  std::set<decltype(member_of_class(graph, strays.front()))> named;
  std::vector<stray> listed;
  for (const stray& found : strays)
    if (named.insert(member_of_class(graph, found)).second)
      listed.push_back(found);
  std::ranges::sort(listed, {}, [](const stray& found) { return std::pair(found.holder, found.at); });

  std::string text = describe(listed.front(), is_resident);
  std::string previous = text;
  for (const stray& found : std::span(listed).subspan(1)) {
    const std::string problem = describe(found, is_resident);
    text +=
        "\n  " + paths.path(found.holder, found.at) + " " + (problem == previous ? "does so too" : problem);
    previous = problem;
  }
  if (std::ranges::any_of(listed, [&](const stray& found) {
        const auto [type, offset] = std::get<1>(member_of_class(graph, found));
        return type != nullptr && lies_in_eigen(*type, offset);
      }))
    text += "\nEigen's dynamic types travel if the file includes <kernelc/eigen.hpp>";
  paths.fail(listed.front().holder, listed.front().at, text);
}

} // namespace kernelc::detail
