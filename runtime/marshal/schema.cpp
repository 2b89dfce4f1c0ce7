#include "marshal/schema.hpp"
#include "base/demangle.hpp"

#include <algorithm>
#include <cstdlib>
#include <typeinfo>

namespace kernelc::detail {
namespace {

using format::type_kind;

template <class Function>
void bind_symbol(Function*& function, format::symbol_key key, const registered_module& module) {
  if (key != 0)
    function = reinterpret_cast<Function*>(const_cast<void*>(module.address_of(key)));
}

/// Derives the facts about a type's own bytes from those of its members.
void summarise(std::vector<type_table>& types, std::vector<bool>& done, format::type_id id) {
  if (done[id])
    return;
  done[id] = true;
  type_table& type = types[id];
  auto include = [&](format::type_id part) {
    if (part == format::no_type)
      return;
    summarise(types, done, part);
    type.is_flat = type.is_flat && types[part].is_flat;
    type.has_links = type.has_links || types[part].has_links;
    type.has_mutable = type.has_mutable || types[part].has_mutable;
    type.has_host_only = type.has_host_only || types[part].has_host_only;
  };
  switch (type.kind) {
  case type_kind::bytes:
    break;
  case type_kind::array:
    include(type.element);
    break;
  case type_kind::record:
  case type_kind::choice:
  case type_kind::counted:
    type.is_flat = type.trait == 0 && type.kind != type_kind::counted;
    type.has_links = !type.is_flat;
    for (const format::field& field : type.fields) {
      type.has_mutable = type.has_mutable || field.is_mutable;
      include(field.type);
    }
    break;
  default:
    type.is_flat = false;
    type.has_mutable = type.kind == type_kind::erased; // A const std::function may change what it holds.
    type.has_host_only = type.kind == type_kind::host_only;
    type.has_links =
        !type.has_host_only && type.kind != type_kind::vtable && type.kind != type_kind::function;
  }
}

// The Itanium ABI puts these two words before a vtable's address point.
struct vtable_prefix {
  std::intptr_t offset_to_top;
  const std::type_info* type;
};

const vtable_prefix& prefix_of(address vtable) {
  return *reinterpret_cast<const vtable_prefix*>(pointer_to(vtable - sizeof(vtable_prefix)));
}

} // namespace

const schema& schema::of(const registered_module& module) {
  return module.marshalling.get<schema>([&] { return std::make_unique<schema>(module); });
}

schema::schema(const registered_module& module)
    : types_(module.info.types.size()), host_owner_vtable_(module.info.host_owner_vtable) {
  for (std::size_t id = 0; id < types_.size(); ++id) {
    type_table& table = types_[id];
    static_cast<format::type&>(table) = module.info.types[id];
    table.held = type(table.element);
    for (const format::field& field : table.fields)
      table.members.push_back({type(field.type), &field});
    bind_symbol(table.run_trait, table.trait, module);
    bind_symbol(table.run_construct, table.construct, module);
    bind_symbol(table.run_destroy, table.destroy, module);
  }
  std::vector<bool> done(types_.size());
  for (format::type_id id = 0; id < types_.size(); ++id)
    summarise(types_, done, id);

  for (const format::dynamic_class& described : module.info.classes) {
    vtable entry{address_of(module.address_of(described.vtable)), described.vtable_size, described.vtable,
                 type(described.type)};
    if (entry.start == 0 || entry.type == nullptr)
      continue;
    vtables_.push_back(entry);
    vtables_by_key_.emplace(entry.key, entry);
    // Classes in unnamed namespaces share their names across files without being the same.
    if (described.rtti_name.find("_GLOBAL__N") == std::string::npos)
      vtables_by_name_.emplace(described.rtti_name, entry);
  }
  std::ranges::sort(vtables_, {}, &vtable::start);

  for (const format::anchor& anchor : module.info.anchors)
    if (const void* function = module.address_of(anchor.function))
      anchors_.emplace(function, type(anchor.type));
  for (format::symbol_key key : module.info.functions)
    if (address function = address_of(module.address_of(key))) {
      device_functions_.emplace(function, key);
      host_functions_.emplace(key, function);
    }
}

const type_table* schema::anchored(const void* anchor) const {
  auto found = anchors_.find(anchor);
  return found == anchors_.end() ? nullptr : found->second;
}

vtable_match schema::host_vtable(address pointer) const {
  // An address point is never a vtable's start, and is its end if the class has only virtual bases.
  auto after = std::ranges::lower_bound(vtables_, pointer, {}, &vtable::start);
  if (after != vtables_.begin()) {
    const vtable& found = after[-1];
    if (pointer - found.start <= found.size)
      return {found.type, pointer, found.key + (pointer - found.start)};
  }
  return pointer == 0 ? vtable_match{} : foreign_vtable(pointer);
}

/// Matches a library's own copy of a vtable, by the class's name and the subobject's offset.
vtable_match schema::foreign_vtable(address pointer) const {
  const vtable_prefix& theirs = prefix_of(pointer);
  auto found = theirs.type != nullptr ? vtables_by_name_.find(theirs.type->name()) : vtables_by_name_.end();
  if (found == vtables_by_name_.end())
    return {};
  const vtable& ours = found->second;
  const auto* words = reinterpret_cast<const std::intptr_t*>(pointer_to(ours.start));
  const std::size_t count = ours.size / sizeof(address);
  // Only offsets within the object come before the first type_info pointer.
  const auto* type = std::find_if(words, words + count, [&](std::intptr_t word) {
    return static_cast<std::uint64_t>(std::abs(word)) > ours.type->size;
  });
  for (std::size_t i = 1; i < count && type != words + count; ++i)
    if (words[i] == *type && words[i - 1] == theirs.offset_to_top)
      return {ours.type, pointer, ours.key + (i + 1) * sizeof(address)};
  return {};
}

vtable_match schema::device_vtable(address pointer) const {
  const address offset = pointer & format::vtable_offset_mask;
  auto found = vtables_by_key_.find(pointer - offset);
  if (found == vtables_by_key_.end() || offset < sizeof(vtable_prefix) || offset > found->second.size)
    return {};
  return {found->second.type, found->second.start + offset, pointer};
}

address schema::device_function(address on_host) const {
  auto found = device_functions_.find(on_host);
  return found == device_functions_.end() ? 0 : found->second;
}

address schema::host_function(address on_device) const {
  auto found = host_functions_.find(on_device);
  return found == host_functions_.end() ? 0 : found->second;
}

const type_table* anchored_anywhere(const void* anchor) {
  const std::optional<found_type> found = find_anchor(anchor);
  return found ? schema::of(*found->module).type(found->type) : nullptr;
}

vtable_match host_vtable_anywhere(address pointer) {
  std::optional<found_class> found = find_class(pointer_to(pointer));
  if (!found && pointer != 0 && prefix_of(pointer).type != nullptr)
    found = find_class_by_name(prefix_of(pointer).type->name());
  return found ? schema::of(*found->module).host_vtable(pointer) : vtable_match{};
}

vtable_match device_vtable_anywhere(address pointer) {
  const std::optional<found_class> found = find_class_by_key(pointer);
  return found ? schema::of(*found->module).device_vtable(pointer) : vtable_match{};
}

std::intptr_t offset_to_top(address host_vtable) { return prefix_of(host_vtable).offset_to_top; }

std::string class_name(address host_vtable) {
  const std::type_info* type = host_vtable != 0 ? prefix_of(host_vtable).type : nullptr;
  if (type == nullptr)
    return "an unknown class";
  return "class " + demangle(type->name());
}

} // namespace kernelc::detail
