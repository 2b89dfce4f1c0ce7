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
  return nullptr;
}

inline const char* check(const kernel& owner, const entry& value) {
  const std::size_t accesses = std::max<std::size_t>(owner.accesses.size(), 1);
  for (const input& item : value.inputs) {
    if (item.source >= accesses || !fits(item.position, item.size, value.inputs_size))
      return "has an input out of range";
    if (item.source == 0 && !fits(static_cast<std::uint64_t>(item.offset), item.size, owner.block_size))
      return "has an input outside its arguments";
  }
  if (value.block_address_position != no_offset && value.block_address_position > value.inputs_size + 8ULL)
    return "takes its arguments' address out of range";
  if (std::ranges::any_of(value.aligned, [&](std::uint32_t index) { return index >= accesses; }))
    return "aligns an access that is not in the table";
  return nullptr;
}

inline const char* check(const module& owner, const kernel& value) {
  if (!std::has_single_bit(value.block_align))
    return "has an impossible alignment";
  for (const parameter& item : value.parameters) {
    if (item.type >= owner.types.size() || !fits(item.offset, owner.types[item.type].size, value.block_size))
      return "has a parameter out of range";
  }
  for (const std::uint32_t offset : {value.failure_offset, value.heap_offset}) {
    if (offset != no_offset && !fits(offset, sizeof(void*), value.block_size))
      return "has a hidden parameter out of range";
  }
  for (std::size_t index = 1; index < value.accesses.size(); ++index) {
    if (value.accesses[index].parent >= index)
      return "has an access before its parent";
  }
  if (!value.merged.symbol.empty() && value.merged.threads == 0)
    return "merges no threads";
  const char* problem = check(value, value.general);
  return problem != nullptr ? problem : check(value, value.tuned);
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
  const auto dangles = [&](const auto& item) { return item.type >= value.types.size(); };
  if (std::ranges::any_of(value.classes, dangles) || std::ranges::any_of(value.anchors, dangles))
    return "a class is not in the table";
  return {};
}

} // namespace kernelc::detail::format
