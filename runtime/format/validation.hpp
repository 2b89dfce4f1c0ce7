// Checks that following a module's indices and offsets stays within its tables and objects.
#pragma once

#include "format/module.hpp"

#include <algorithm>
#include <bit>
#include <string>

namespace kernelc::detail::format {
namespace validation {

inline bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t whole) {
  return offset <= whole && size <= whole - offset;
}

inline bool has_element(type_kind kind) {
  using enum type_kind;
  return kind == array || kind == reference || kind == span || kind == vector || kind == valarray ||
         kind == deque || kind == list || kind == forward_list || kind == tree || kind == hashtable;
}

inline const char* check(const module& owner, const type& value) {
  if (!std::has_single_bit(value.align))
    return "has an impossible alignment";
  if (value.element == no_type ? has_element(value.kind) : value.element >= owner.types.size())
    return "has an element that is not in the table";
  for (const field& member : value.fields) {
    if (member.type == no_type && value.kind == type_kind::choice)
      continue;
    if (member.type >= owner.types.size())
      return "has a member that is not in the table";
    // Only the offset: a base class's size can include virtual bases that lie elsewhere.
    if (member.offset > value.size)
      return "has a member outside it";
  }
  if (value.kind == type_kind::array && value.count != 0 &&
      owner.types[value.element].size > value.size / value.count)
    return "has elements outside it";
  if (value.node_size != 0 && value.element != no_type &&
      !fits(value.node_offset, owner.types[value.element].size, value.node_size))
    return "has an element outside its node";
  if (value.kind == type_kind::choice &&
      (value.tag_size > 8 || !fits(value.tag_offset, value.tag_size, value.size)))
    return "has a tag outside it";
  if (value.kind == type_kind::erased && !fits(value.tag_offset, sizeof(void*), value.size))
    return "has a tag outside it";
  return nullptr;
}

inline const char* check(const kernel& owner, const compiled_kernel& code, const entry& value) {
  const std::size_t accesses = std::max<std::size_t>(code.accesses.size(), 1);
  if (value.transform.divisor == 0)
    return "merges no threads";
  for (const input& item : value.inputs) {
    if (item.source >= accesses || !fits(item.position, item.size, value.inputs_size))
      return "has an input out of range";
    if (item.source == 0 && !fits(static_cast<std::uint64_t>(item.offset), item.size, owner.arguments_size))
      return "has an input outside its arguments";
  }
  if (value.block_address_position != no_offset && value.block_address_position > value.inputs_size + 8ULL)
    return "takes its arguments' address out of range";
  if (std::ranges::any_of(value.assumes.aligned, [&](std::uint32_t index) { return index >= accesses; }))
    return "aligns an access that is not in the table";
  return nullptr;
}

inline const char* check(const module& owner, const kernel& value) {
  if (!std::has_single_bit(value.arguments_align))
    return "has an impossible alignment";
  for (const parameter& item : value.parameters) {
    if (item.type >= owner.types.size() ||
        !fits(item.offset, owner.types[item.type].size, value.arguments_size))
      return "has a parameter out of range";
  }
  for (const std::uint32_t offset : {value.failure_offset, value.heap_offset, value.stack_offset}) {
    if (offset != no_offset && !fits(offset, sizeof(void*), value.arguments_size))
      return "has a hidden parameter out of range";
  }
  if (value.identity_offset != no_offset &&
      !fits(value.identity_offset, 2 * sizeof(std::uint64_t), value.arguments_size))
    return "has a hidden parameter out of range";
  return nullptr;
}

inline bool runs_any_launch(const entry& value) {
  return !value.assumes.no_overlap && !value.assumes.narrow_grid && value.assumes.aligned.empty() &&
         value.transform.divisor == 1 &&
         std::ranges::all_of(value.inputs, [](const input& item) { return item.source == 0; });
}

inline const char* check(const kernel& owner, const compiled_kernel& code) {
  for (std::size_t index = 1; index < code.accesses.size(); ++index) {
    if (code.accesses[index].parent >= index)
      return "has an access before its parent";
  }
  if (code.entries.size() > max_entries)
    return "has too many entries";
  if (code.entries.empty() || !runs_any_launch(code.entries.back()))
    return "has no general entry";
  for (const entry& item : code.entries) {
    if (const char* problem = check(owner, code, item))
      return problem;
  }
  return nullptr;
}

} // namespace validation

/// The first thing wrong with `value`, or an empty text.
inline std::string find_inconsistency(const module& value) {
  for (const type& item : value.types) {
    if (const char* problem = validation::check(value, item))
      return "type '" + item.name + "' " + problem;
  }
  for (const kernel& item : value.kernels) {
    if (const char* problem = validation::check(value, item))
      return "kernel '" + item.name + "' " + problem;
  }
  for (const target& device : value.targets) {
    if (device.kernels.size() != value.kernels.size())
      return "a target has the wrong number of kernels";
    for (std::size_t index = 0; index < value.kernels.size(); ++index) {
      if (const char* problem = validation::check(value.kernels[index], device.kernels[index]))
        return "kernel '" + value.kernels[index].name + "' " + problem;
    }
  }
  const auto dangles = [&](const auto& item) { return item.type >= value.types.size(); };
  if (std::ranges::any_of(value.classes, dangles) || std::ranges::any_of(value.anchors, dangles))
    return "a class is not in the table";
  return {};
}

} // namespace kernelc::detail::format
