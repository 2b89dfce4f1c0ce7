// What a walk finds: ranges of memory, and the pointers within them.
#pragma once

#include "marshal/schema.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace kernelc::detail {

/// A position in one of an `object_graph`'s vectors.
using index = std::uint32_t;
inline constexpr index none = ~index{0};

struct address_range {
  address begin = 0;
  address end = 0;

  bool contains(address location) const { return begin <= location && location < end; }
  bool overlaps(const address_range& other) const { return begin < other.end && other.begin < end; }
};

template <class T>
T load(const std::byte* bytes) {
  T value; // Packed structs leave pointers unaligned.
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
void store(std::byte* bytes, const T& value) {
  std::memcpy(bytes, &value, sizeof value);
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// For a pass along a vector that outgrows the cache. The processor's own prefetching stops at each page.
inline void prefetch_ahead(const void* element, std::ptrdiff_t bytes = 2048) {
  __builtin_prefetch(pointer_to(address_of(element) + bytes));
}

enum class ownership : std::uint8_t {
  borrowed,
  shared,   ///< What a shared or weak pointer points to.
  stand_in, ///< The counts of a control block that stays on the host.
  // The rest are whole allocations, named by what made them.
  operator_new,
  array_new,
  malloc,
  pinned,
};

/// An object, an array or a node. Pieces may overlap.
struct piece {
  address start = 0;
  std::size_t size = 0;
  std::size_t used = 0;           ///< Bytes past this are spare capacity.
  const shape* element = nullptr; ///< Null for plain bytes.
  std::size_t count = 0;
  address via = 0;         ///< Where in `parent` the pointer or container that leads here lies.
  std::uint32_t first = 0; ///< The offset of the first element.
  std::uint32_t align = 1;
  index parent = none;
  ownership owner = ownership::borrowed;
  bool is_const : 1 = false;
  bool is_object : 1 = false; ///< One object, where others are arrays of `count`.
  bool is_node : 1 = false;
  bool is_index : 1 = false;     ///< A hash table's buckets or a deque's map.
  bool is_global : 1 = false;    ///< Reached from a global variable.
  bool is_pending : 1 = false;   ///< Its elements are yet to be walked.
  bool is_stored_to : 1 = false; ///< The kernel stores to it, const or not.
  bool returns : 1 = false;

  address end() const { return start + size; }
  bool is_allocation() const { return owner >= ownership::operator_new; }
  /// The host would have to call the class's own functions to make or free it.
  bool is_self_allocated() const {
    return is_object && owner == ownership::operator_new && element->allocates_itself;
  }
  bool has_slots() const { return element != nullptr && !element->is_flat; }
  /// The bytes in which `new[]` keeps its count. AddressSanitizer lets nothing else touch those on the host.
  std::size_t cookie() const { return owner == ownership::array_new ? first : 0; }
  bool has_holes() const { return element != nullptr && element->has_host_only; }
};

enum class slot_kind : std::uint8_t {
  link,  ///< Points into the piece `target`.
  loose, ///< Must land in a piece or in device memory; `resolve_loose_slots` makes it one of the other kinds.
  unused,   ///< Like `loose`, but never followed (an empty span), so it may land nowhere.
  device,   ///< Points into `device_targets[target]`, and keeps its value.
  constant, ///< Is replaced by `value`: a function, a vtable, or null.
  hole,     ///< A host-only member; `value` is the address of its shape.
};

struct slot {
  address at = 0;
  address value = 0;
  index holder = none;
  index target = none; ///< While a raw pointer is loose, the size of what it points to.
  index next = none;   ///< In the same segment.
  slot_kind kind = slot_kind::link;
  /// On the host, a link may stand for several pointers in a row, all into its target.
  std::uint8_t words = 1;
  bool is_raw : 1 = false;        ///< Not part of a standard type, so it may reach all of its segment.
  bool can_write : 1 = false;     ///< A raw pointer to non-const, through which const data can be written.
  bool leads_to_data : 1 = false; ///< A raw pointer to a type without pointers.
  bool is_vtable : 1 = false;

  const shape& hole_type() const { return *reinterpret_cast<const shape*>(pointer_to(value)); }
};

class resident_state;

struct device_target {
  address_range range;
  resident_state* resident = nullptr;
  bool holds_pointers = false;
  /// Within a resident: only the root points here, so nothing below the root leads to it.
  bool is_only_rooted = false;
  address_range allocation{}; ///< Empty for a buffer, which vouches for its memory.
  bool is_const = false;      ///< Of a resident's root.
};

/// Overlapping pieces, merged: the unit that has one place on the other side.
struct segment {
  address start = 0;
  std::size_t size = 0;
  std::size_t used = 0;
  std::size_t offset = 0; ///< In the image.
  index first_piece = 0;  ///< Its pieces are consecutive in `order`.
  index piece_count = 0;
  index first_slot = none;
  index accessor = none;   ///< The first of the kernel's accesses to reach it.
  std::uint32_t align = 1; ///< The largest of its pieces'.
  /// Merged pieces keep their distances, and a view of bytes may hide objects: both keep the host's
  /// alignment.
  bool keeps_phase : 1 = false;
  bool has_slots : 1 = false;
  bool is_read : 1 = false;
  bool is_written : 1 = false;
  bool has_many_accessors : 1 = false;
  bool is_exposed : 1 = false; ///< A raw pointer can write any of it, const or not.
  bool has_holes : 1 = false;
  bool is_deeply_read : 1 = false;
  bool is_deeply_written : 1 = false;
  bool uploads : 1 = false;
  bool returns : 1 = false;
  bool compares : 1 = false; ///< Const data returns: only the bytes that differ are written.
  bool is_staged : 1 = false;

  address end() const { return start + size; }
};

/// A control block that a stand-in represents, with the counts that the stand-in was given.
struct counted_owner {
  index piece = none;
  int uses = 0;
  int weaks = 0;
};

/// One shared or weak pointer to a stand-in.
struct shared_use {
  index owner = none; ///< The stand-in's piece.
  index object = none;
  const shape* type = nullptr; ///< What `pointer` is declared to point to.
  address pointer = 0;
  bool is_weak = false;
};

struct object_graph {
  struct sorted_piece {
    address start;
    index piece;
  };

  std::vector<piece> pieces;
  std::vector<slot> slots;
  std::vector<device_target> device_targets;
  std::vector<counted_owner> owners;
  std::vector<shared_use> shared_uses;
  bool has_loose_slots = false;

  // Set by `merge`; both are sorted by address.
  std::vector<sorted_piece> order;
  std::vector<segment> segments;
  /// Each piece's segment. Apart from the pieces, it stays in the cache while pointers are followed.
  std::vector<index> piece_segments;
  std::vector<sorted_piece> spare_order; ///< Room for sorting.

  void clear();
  std::size_t capacity_bytes() const;

  std::span<const sorted_piece> pieces_of(const segment& one) const {
    return {order.data() + one.first_piece, one.piece_count};
  }
  segment& segment_of(index piece) { return segments[piece_segments[piece]]; }
  const segment& segment_of(index piece) const { return segments[piece_segments[piece]]; }

  /// Groups the pieces into segments, and chains each segment's slots. With `keep_seams`, pieces that only
  /// touch stay together if a raw pointer lies between them.
  void merge(bool keep_seams);

  /// The segment that holds `location` or else ends there, or `none`.
  index find_segment(address location) const;

  /// Whether a loose slot points just past a segment that does not end in an array of its type.
  bool is_neighbour(const slot& loose) const;

  /// Makes a loose slot a link if it lands in a segment.
  bool link_if_inside(slot& loose);
};

} // namespace kernelc::detail
