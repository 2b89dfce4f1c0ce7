// What a walk finds: ranges of memory, and the pointers within them.
//
// A *piece* is one object, array or node, and a *slot* is a place in a piece that holds a pointer. Pieces may
// overlap, as two spans of one array do, so they are merged into *segments*, each of which has one place on
// the other side. Only a walk writes pieces and slots, and only `merge` writes segments. What a launch learns
// about them is kept beside the graph, by index: in `effects`, `routes` and `image`.
#pragma once

#include "marshal/schema.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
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
  own_allocator,
};

/// An object, an array or a node. Pieces may overlap.
struct piece {
  address start = 0;
  std::size_t size = 0;
  std::size_t used = 0;                ///< Bytes past this are spare capacity.
  const type_table* element = nullptr; ///< Null for plain bytes.
  std::size_t count = 0;
  address via = 0;         ///< Where in `parent` the pointer or container that leads here lies.
  std::uint32_t first = 0; ///< The offset of the first element.
  std::uint32_t align = 1;
  index parent = none;
  ownership owner = ownership::borrowed;
  bool is_const : 1 = false;
  bool is_object : 1 = false; ///< One object, where others are arrays of `count`.
  bool is_node : 1 = false;
  bool is_index : 1 = false;       ///< A hash table's buckets or a deque's map.
  bool is_pending : 1 = false;     ///< Its elements are yet to be walked.
  bool may_gain_slots : 1 = false; ///< Room in which a kernel may construct an object with pointers.
  bool is_guessed : 1 = false;     ///< A heap block that a raw pointer has brought; see heap_blocks.cpp.
  std::uint16_t allocator = 0;     ///< Of `ownership::own_allocator`: which of the graph's `allocators`.

  address end() const { return start + size; }
  bool is_allocation() const { return owner >= ownership::operator_new; }
  /// The host would have to call the class's own functions to make or free it.
  bool is_self_allocated() const {
    return is_object && owner == ownership::operator_new && element->allocates_itself;
  }
  bool has_slots() const { return element != nullptr && !element->is_flat; }
  /// The bytes in which `new[]` keeps its count. AddressSanitizer lets nothing else touch those on the host.
  std::size_t cookie() const { return owner == ownership::array_new ? first : 0; }
  /// Whether host-only members may lie in it.
  bool has_holes() const { return is_guessed || (element != nullptr && element->has_host_only); }
};

enum class slot_kind : std::uint8_t {
  link,     ///< Points into the piece `target`.
  loose,    ///< Must land in a piece or in device memory, which is known once the pieces are merged.
  unused,   ///< Like `loose`, but never followed (an empty span), so it may land nowhere.
  device,   ///< Points into `device_targets[target]`, and keeps its value.
  constant, ///< Is replaced by `value`: a function, a vtable, or null.
  hole,     ///< A host-only member; `value` is the address of its table.
  stray,    ///< Leads to something that does not travel, and keeps its value.
};

struct slot {
  address at = 0;
  address value = 0;
  index holder = none;
  index target = none;
  index next = none; ///< In the same segment.
  slot_kind kind = slot_kind::link;
  /// On the host, a link may stand for several pointers in a row, all into its target.
  std::uint8_t words = 1;
  bool is_raw : 1 = false;        ///< Not part of a standard type, so it may reach all of its segment.
  bool can_write : 1 = false;     ///< Not an owner, and to non-const: through it, const data can be written.
  bool leads_to_data : 1 = false; ///< Not an owner, and to a type without pointers.
  bool is_claimed : 1 = false;    ///< A raw pointer that a trait has tied to its target.
  bool is_vtable : 1 = false;

  const type_table& hole_type() const { return *reinterpret_cast<const type_table*>(pointer_to(value)); }
};

/// A slot that is a raw pointer, with what only those need.
struct raw_pointer {
  index slot = none;
  const type_table* pointee = nullptr;
};

/// A member whose target cannot travel. That is an error only if the kernel may use it: see
/// launch/strays.cpp.
struct stray {
  enum cause_kind : std::uint8_t { host_memory, freed_memory, function, erased_contents, refused_type };

  cause_kind cause = host_memory;
  index holder = none;
  address at = 0;
  address value = 0;
  const type_table* type = nullptr; ///< What a pointer to data points to; otherwise the member's own.
};

struct lasting_memory;

/// Device memory that a slot points to.
struct device_target {
  address_range range;
  address_range allocation{};     ///< Empty for a buffer, which vouches for its memory.
  lasting_memory* home = nullptr; ///< Set if it is a part of a resident.
  bool holds_pointers = false;
  bool is_const = false;
};

/// Overlapping pieces, merged: the unit that has one place on the other side.
struct segment {
  address start = 0;
  std::size_t size = 0;
  std::size_t used = 0;
  index first_piece = 0; ///< Its pieces are consecutive in `order`.
  index piece_count = 0;
  index first_slot = none;
  std::uint32_t align = 1; ///< The largest of its pieces'.
  /// Merged pieces keep their distances, and a view of bytes may hide objects: both keep the host's
  /// alignment.
  bool keeps_phase : 1 = false;
  bool has_slots : 1 = false;
  bool has_holes : 1 = false;
  bool has_raw_writer : 1 = false; ///< A raw pointer can write any of it, const or not.
  bool may_stay : 1 = false;       ///< It lies in a tracked heap block. A launch sets this, after `merge`.

  address end() const { return start + size; }
};

/// A control block that a stand-in represents, with the counts that the stand-in was given.
struct counted_owner {
  index piece = none;
  int uses = 0;
  int weaks = 0;
};

/// One shared or weak pointer that has a control block.
struct shared_use {
  address at = 0;
  index owner = none;               ///< The control block's piece.
  index object = none;              ///< If the pointer brought its object, that one's piece.
  const type_table* type = nullptr; ///< What `pointer` is declared to point to.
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
  std::vector<raw_pointer> raw_pointers; ///< Sorted by slot.
  std::vector<device_target> device_targets;
  std::vector<counted_owner> owners;
  std::vector<shared_use> shared_uses;
  std::vector<stray> strays;
  std::vector<const own_allocator*> allocators;
  bool has_loose_slots = false;
  bool has_skipped_bytes = false; ///< Some of a guessed piece was taken for leftovers, and not walked.

  // Set by `merge`; both are sorted by address.
  std::vector<sorted_piece> order;
  std::vector<segment> segments;
  /// Each piece's segment. Apart from the pieces, it stays in the cache while pointers are followed.
  std::vector<index> piece_segments;
  std::vector<sorted_piece> spare_order; ///< Room for sorting.

  void clear();
  std::size_t capacity_bytes() const;

  std::span<const sorted_piece> pieces_of(const segment& whole) const {
    return {order.data() + whole.first_piece, whole.piece_count};
  }
  const own_allocator* allocator_of(const piece& storage) const {
    return storage.owner == ownership::own_allocator ? allocators[storage.allocator] : nullptr;
  }
  segment& segment_of(index piece) { return segments[piece_segments[piece]]; }
  const segment& segment_of(index piece) const { return segments[piece_segments[piece]]; }

  /// Groups the pieces into segments, and chains each segment's slots. With `keep_seams`, pieces that only
  /// touch stay together if a raw pointer lies between them.
  void merge(bool keep_seams);

  /// The segment that holds `location` or else ends there, or `none`.
  index find_segment(address location) const;

  /// Makes a loose slot a link if it lands in a segment.
  bool link_if_inside(slot& loose);

  /// Once the raw pointers are links: one that can write an object can also write all that the object owns.
  void spread_raw_writers();

  /// Appends the segment's borrowed and shared pieces, but for those that a walk of an allocation finds.
  void find_unowned_pieces(const segment& whole, std::vector<index>& found) const;

  struct use_counts {
    int strong = 0;
    int weak = 0;
  };
  /// How many of the graph's pointers have each control block, by the block's address.
  std::map<address, use_counts> count_shared_uses() const;
};

} // namespace kernelc::detail
