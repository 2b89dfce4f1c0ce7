// A module's trait tables in the form that the walk uses: linked by pointer, with host symbols resolved.
#pragma once

#include "format/module.hpp"
#include "module/registry.hpp"

#include <kernelc/marshal.hpp>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace kernelc::detail {

/// A location on the host or on the device.
using address = std::uintptr_t;

inline address address_of(const void* pointer) { return reinterpret_cast<address>(pointer); }
inline std::byte* pointer_to(address location) {
  return reinterpret_cast<std::byte*>(location); // NOLINT(performance-no-int-to-ptr)
}

struct type_table;

struct member {
  const type_table* type = nullptr; ///< Null for an alternative of a choice that holds nothing to walk.
  const format::field* field = nullptr;
};

/// Where the pointers of one type are.
struct type_table : format::type {
  const type_table* held = nullptr; ///< `element`.
  std::vector<member> members;      ///< Parallel to `fields`.

  // These describe the object's own bytes, not what it points to.
  bool is_flat = true;    ///< Nothing to walk.
  bool has_links = false; ///< Pointers to data, which a vtable pointer is not.
  bool has_mutable = false;
  bool has_host_only = false;

  /// Of a `pointer`, `shared` or `weak`: it is a smart pointer to an array, whose length only the heap knows.
  bool is_array_owner() const { return count != 0; }

  void (*run_trait)(const void*, marshaller&, int) = nullptr;
  void (*run_construct)(void*) = nullptr;
  void (*run_destroy)(void*) = nullptr;
};

/// A vtable pointer in both of its forms.
struct vtable_match {
  const type_table* type = nullptr; ///< Of the complete object; null if there is no match.
  address on_host = 0;
  address on_device = 0;

  explicit operator bool() const { return type != nullptr; }
};

class schema : public attachment {
public:
  static const schema& of(const registered_module& module);

  explicit schema(const registered_module& module);
  schema(const schema&) = delete;
  schema& operator=(const schema&) = delete;

  const type_table* type(format::type_id id) const { return id == format::no_type ? nullptr : &types_[id]; }
  std::uint64_t host_owner_vtable() const { return host_owner_vtable_; }

  // Each of these gives null or zero for what the module does not know.
  const type_table* anchored(const void* anchor) const;
  vtable_match host_vtable(address pointer) const;
  vtable_match device_vtable(address pointer) const;
  address device_function(address on_host) const;
  address host_function(address on_device) const;

private:
  struct vtable {
    address start;
    std::uint64_t size;
    format::symbol_key key;
    const type_table* type;
  };

  vtable_match foreign_vtable(address pointer) const;

  std::vector<type_table> types_;
  std::vector<vtable> vtables_; ///< Sorted by `start`.
  std::unordered_map<format::symbol_key, vtable> vtables_by_key_;
  std::unordered_map<std::string, vtable> vtables_by_name_;
  std::unordered_map<const void*, const type_table*> anchors_;
  std::unordered_map<address, address> device_functions_;
  std::unordered_map<address, address> host_functions_;
  std::uint64_t host_owner_vtable_;
};

// The same questions, put to every module of the process.
const type_table* anchored_anywhere(const void* anchor);
vtable_match host_vtable_anywhere(address pointer);
vtable_match device_vtable_anywhere(address pointer);

/// The distance from the subobject that has this vtable pointer to its complete object.
std::intptr_t offset_to_top(address host_vtable);

/// The source name of the class behind a host vtable pointer, for messages.
std::string class_name(address host_vtable);

} // namespace kernelc::detail
