// The generated traits of a module, as tables. Host and device share every layout, so an object travels as
// its bytes; a table says where the pointers among those bytes are, and what each one owns or refers to.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kernelc::detail::format {

/// An index into the module's `types`.
using type_id = std::uint32_t;
inline constexpr type_id no_type = ~type_id{0};

/// Names a function, variable or vtable alike in every module: a hash of its linker name, with the top bit
/// set and the lowest clear. Zero is none. On the device a function pointer holds the function's key, and a
/// vtable pointer the vtable's key (whose low bits are clear) plus the offset into the vtable.
using symbol_key = std::uint64_t;
inline constexpr symbol_key vtable_offset_mask = 0xffff;

constexpr bool is_symbol_key(std::uint64_t value) { return value >> 63 != 0; }

/// A `host_symbol` whose key is no symbol's gives the extent of a constant, which a raw pointer can then
/// bring.
struct constant_extent {
  std::uint64_t size = 0;
  std::uint64_t element_size =
      0; ///< Of the innermost elements of an array; otherwise `size`. Zero if unknown.

  static constexpr int element_bits = 24;
  constexpr std::uint64_t key() const {
    return size << element_bits | (element_size >> element_bits == 0 ? element_size : 0);
  }
  static constexpr constant_extent of_key(std::uint64_t key) {
    return {key >> element_bits, key & ((1U << element_bits) - 1)};
  }
};

/// Containers are named by the fixed-layout core of libstdc++'s class. What surrounds a core (a comparison,
/// a hash, a deleter) is described by an enclosing `record`, whose fields have empty names for the core.
enum class type_kind : std::uint8_t {
  bytes,           ///< No pointers, no `mutable` and no `[[host_only]]` member.
  record,          ///< `fields`: only those that are not plain `bytes`, or are `mutable`.
  array,           ///< `count` of `element`.
  pointer,         ///< A raw pointer. `element` is only for its name and size: it may be `refused`.
  reference,       ///< Brings one `element` with it. Also captures of `this` and `std::reference_wrapper`.
  function,        ///< A function pointer.
  member_function, ///< {function or odd vtable offset, adjustment}.
  vtable,          ///< A vtable pointer.
  host_only,       ///< Zero on the device, kept on the host; `construct` makes one in a new object.
  span,            ///< {pointer, length}, or only the pointer and `count` elements if `size` is 8.
  string_view,     ///< {length, pointer}.
  vector,          ///< {begin, end, end of storage}.
  bit_vector,      ///< std::vector<bool>.
  string,          ///< std::basic_string of `element`.
  valarray,        ///< {length, pointer}.
  deque,           ///< {map, map size, start iterator, finish iterator}.
  list,            ///< {next, previous, length}.
  forward_list,    ///< {next}.
  tree,            ///< {colour, root, leftmost, rightmost, length}.
  hashtable,       ///< {buckets, bucket count, first, length, rehash policy, single bucket}.
  choice,          ///< optional, variant, expected: the unsigned integer of `tag_size` bytes at `tag_offset`
                   ///< indexes `fields`; past their end, or at a field of `no_type`, nothing is held.
  unique,          ///< {pointer}: owns one `element`, made by `new`.
  shared,          ///< {pointer, control block}.
  weak,            ///< {pointer, control block}.
  counted,         ///< A control block's contents: `fields` exist while the use count is not zero.
  buffer,          ///< kernelc::buffer: starts with {device pointer, length}.
  resident,        ///< kernelc::resident: starts with {device pointer}.
  refused,         ///< Meeting one is a `marshal_error` that gives `reason`.
  erased, ///< std::function or std::any. The function pointer at `tag_offset`, one of `fields`, is the
          ///< `anchor` of a table that describes what is held.
  last = erased,
};

enum class allocator_kind : std::uint8_t { standard, pinned, last = pinned };

struct field {
  std::string name; ///< Empty for a base class or a container's core: it adds nothing to a member's path.
  std::uint64_t offset = 0;
  type_id type = no_type;
  bool is_const = false;
  bool is_mutable = false;
};

struct type {
  type_kind kind = type_kind::bytes;
  std::string name; ///< As the user would write it.
  std::uint64_t size = 0;
  std::uint64_t align = 1;
  std::vector<field> fields;

  type_id element = no_type;
  bool element_is_const = false;
  std::uint64_t count = 0;

  // Of list, forward_list, tree and hashtable: a node's size, and where its element lies.
  std::uint64_t node_size = 0;
  std::uint64_t node_offset = 0;
  allocator_kind allocator = allocator_kind::standard;

  std::uint64_t tag_offset = 0;
  std::uint64_t tag_size = 0;

  /// The class has a vtable pointer at offset 0. Reached through a reference or a smart pointer, it may be a
  /// base of some `dynamic_class`, and then that whole object travels.
  bool is_dynamic = false;
  bool allocates_itself = false; ///< The class has its own `operator new` or `operator delete`.
  bool is_character = false;     ///< One of the types that string literals are made of.
  /// Destroying it runs a destructor with a body that is not the standard library's: its own, a base's or a
  /// member's. What it owns through pointers does not count.
  bool has_own_destructor = false;

  symbol_key trait = 0;     ///< `run_trait<T>`, for a `record` with a hand-written trait.
  symbol_key construct = 0; ///< `construct<T>`, for a `host_only` that zero bytes do not initialise.
  symbol_key destroy =
      0; ///< `destroy<T>`, for a `host_only`, and what a shared or weak pointer can point to.
  std::string reason;

  /// A union with pointers is `refused`, unless it is a part of an object that has a hand-written trait.
  bool is_union() const { return kind == type_kind::refused && !fields.empty(); }
};

/// A class whose objects may be met behind a pointer to one of its bases.
struct dynamic_class {
  symbol_key vtable = 0; ///< Its host symbol is the start of the vtable, not the address point.
  std::uint64_t vtable_size = 0;
  std::string
      rtti_name; ///< `typeid(T).name()`: finds the class when a library has its own copy of the vtable.
  type_id type = no_type;
};

/// Ties `&type_anchor<T>` to the table of `T`, or the manager of an `erased` object to that of its contents.
struct anchor {
  symbol_key function = 0;
  type_id type = no_type;
};

} // namespace kernelc::detail::format
