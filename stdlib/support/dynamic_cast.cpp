// `dynamic_cast`, by a walk over every base of the complete object, as the Itanium ABI's type_info objects
// describe them.

#include "failure.hpp"

#include <cstddef>

// Vtable pointers are not addresses on the device: these may only be compared, and only the compiler can read
// a vtable's slot.
extern const void* const single_base_vtable[] __asm__("_ZTVN10__cxxabiv120__si_class_type_infoE");
extern const void* const many_bases_vtable[] __asm__("_ZTVN10__cxxabiv121__vmi_class_type_infoE");
extern "C" const void* __kernelc_vtable_load(const void* slot_address);

namespace kernelc::support {
namespace {

struct class_info {
  const void* vtable;
  const char* name;
};

struct base_info {
  const class_info* type;
  long offset_and_flags;

  [[nodiscard]] bool is_virtual() const { return (offset_and_flags & 1) != 0; }
  [[nodiscard]] bool is_public() const { return (offset_and_flags & 2) != 0; }
  /// For a virtual base, that of the vtable slot which holds the offset.
  [[nodiscard]] long offset() const { return offset_and_flags >> 8; }
};

struct single_base_info : class_info {
  const class_info* base;
};

struct many_bases_info : class_info {
  unsigned flags;
  unsigned count; ///< Of the `base_info`s that follow.
};

constexpr long offset_to_top_slot = -16;
constexpr long type_info_slot = -8;
constexpr int address_point = 2;

const void* vtable_slot(const char* object, long offset) {
  return __kernelc_vtable_load(*reinterpret_cast<const char* const*>(object) + offset);
}

long vtable_offset(const char* object, long slot) {
  return reinterpret_cast<long>(vtable_slot(object, slot));
}

/// A base, with how the walk came to it.
struct subobject {
  const class_info* type;
  const char* address;
  const char* enclosing_target; ///< The object of the target type that it is a public base of, if any.
  bool is_public;               ///< As a base of the complete object.
};

/// An address, if only one was ever offered. A virtual base is offered once for each path.
class unique_address {
public:
  void offer(const char* address) {
    is_ambiguous_ = is_ambiguous_ || (address_ != nullptr && address_ != address);
    address_ = address;
  }
  [[nodiscard]] const char* get() const { return is_ambiguous_ ? nullptr : address_; }

private:
  const char* address_ = nullptr;
  bool is_ambiguous_ = false;
};

/// Stands in for recursion, which would give every kernel that casts a full stack.
class pending_bases {
public:
  explicit pending_bases(const subobject& complete) { push(complete); }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  subobject pop() { return items_[--count_]; }

  void push_bases_of(const subobject& derived) {
    if (derived.type->vtable == single_base_vtable + address_point) {
      push({static_cast<const single_base_info*>(derived.type)->base, derived.address,
            derived.enclosing_target, derived.is_public});
    } else if (derived.type->vtable == many_bases_vtable + address_point) {
      const auto* info = static_cast<const many_bases_info*>(derived.type);
      const auto* bases = reinterpret_cast<const base_info*>(info + 1);
      for (const base_info* base = bases; base != bases + info->count; ++base) {
        const long offset =
            base->is_virtual() ? vtable_offset(derived.address, base->offset()) : base->offset();
        push({base->type, derived.address + offset, base->is_public() ? derived.enclosing_target : nullptr,
              derived.is_public && base->is_public()});
      }
    }
  }

private:
  void push(const subobject& item) {
    if (count_ == capacity)
      fail("dynamic_cast on a class with more than 24 branches of bases");
    items_[count_++] = item;
  }

  static constexpr unsigned capacity = 24;
  subobject items_[capacity];
  unsigned count_ = 0;
};

[[gnu::noinline]] const char* search_bases(const subobject& complete, const char* source,
                                           const class_info* source_type, const class_info* target_type) {
  unique_address down;
  unique_address across;
  bool source_is_public = false;
  bool target_is_public = false;
  for (pending_bases pending(complete); !pending.empty();) {
    subobject current = pending.pop();
    if (current.type == target_type) {
      current.enclosing_target = current.address;
      across.offer(current.address);
      target_is_public = target_is_public || current.is_public;
    } else if (current.type == source_type && current.address == source) {
      source_is_public = source_is_public || current.is_public;
      if (current.enclosing_target != nullptr)
        down.offer(current.enclosing_target);
    }
    pending.push_bases_of(current);
  }
  if (down.get() != nullptr)
    return down.get();
  return source_is_public && target_is_public ? across.get() : nullptr;
}

} // namespace

/// A `hint` that is not negative is the offset of the source type, as the target's one public base of that
/// type.
extern "C" const void* __dynamic_cast(const char* source, const void* source_type, const void* target_type,
                                      std::ptrdiff_t hint) {
  const char* address = source + vtable_offset(source, offset_to_top_slot);
  const auto* type = static_cast<const class_info*>(vtable_slot(source, type_info_slot));
  if (type == target_type && hint >= 0 && address + hint == source)
    return address;
  return search_bases({type, address, nullptr, true}, source, static_cast<const class_info*>(source_type),
                      static_cast<const class_info*>(target_type));
}

} // namespace kernelc::support
