// Finds all that some objects reach, by their types' tables.
//
// The graph's pieces are the work list, so depth takes no stack. A `vector<string>` with one long string
// gives three pieces (the vector, its storage and the characters), and a slot for each pointer between them.
//
// This class follows what an object owns, which is the same wherever the object lies. What becomes of views,
// raw and shared pointers, functions and vtables depends on why the walk is made, and each purpose has a
// subclass:
//
//   send_walker    host objects, on their way to the device
//   return_walker  what a kernel left of a launch's arguments
//   copy_walker    a resident, on its way to the host
//   owner_walker   what a resident owns after a kernel has changed it
#pragma once

#include "marshal/device_view.hpp"
#include "marshal/find/visited_set.hpp"
#include "marshal/object_graph.hpp"
#include "marshal/path.hpp"

#include <string>

namespace kernelc::detail {

/// Whose objects are walked.
struct walk_subject {
  const schema& tables;
  const std::string& name; ///< Starts each error message.
  const path_finder::root_namer* name_root = nullptr;
};

/// No address space is larger, so a size past this comes from a length that is not one.
inline constexpr std::size_t largest_piece = std::size_t{1} << 47;

inline constexpr const char* array_owner_problem =
    "is a smart pointer to an array, which a resident cannot hold. Use a std::vector";

inline std::size_t saturating_size(std::size_t count, std::size_t element_size) {
  std::size_t size = 0;
  return __builtin_mul_overflow(count, element_size, &size) ? ~std::size_t{0} : size;
}

class walker {
public:
  walker(const walker&) = delete;
  walker& operator=(const walker&) = delete;

  /// `start` is the first of `count` objects, or of `count` bytes if `type` is null.
  void add_root(address start, const type_table* type, std::size_t count = 1, bool is_const = false);
  /// Visits the pieces that have been added since the last time.
  void run();

  const path_finder& paths() const { return paths_; }

  // These take calls from the trait that is running.
  void add_claim(const claim& what, const own_allocator* allocator);
  void add_active_member(const void* member, const void* anchor);

protected:
  /// An object that is being visited.
  struct place {
    address at;
    const std::byte* bytes;
    bool is_const;

    place operator+(std::size_t offset) const { return {at + offset, bytes + offset, is_const}; }
  };

  /// Starts `graph` afresh. `view` is null for a walk of host memory.
  walker(const walk_subject& subject, device_view* view, object_graph& graph, visited_set& visited);
  ~walker() = default;

  /// A raw pointer that is not null.
  virtual void visit_pointer(const type_table& type, place pointer, address value);
  /// A reference, span or view of at least one element. `added` is its slot, a link that has no target yet.
  virtual void visit_view(const type_table& type, place pointer, slot& added, std::size_t count) = 0;
  /// A function pointer that is not null.
  virtual void visit_function(address at, address value) = 0;
  /// A `refused` object, or an `erased` one whose contents have no table.
  virtual void visit_stuck(const type_table& type, place object);
  /// A shared or weak pointer.
  virtual void visit_shared(const type_table& type, place object) = 0;
  /// A buffer or a resident.
  virtual void visit_device_handle(const type_table& type, place object) = 0;
  /// The class of a vtable pointer that lies at `at`. Fails if there is none.
  virtual vtable_match find_vtable(address pointer, address at) const = 0;
  /// The form of a vtable pointer that is needed where the object goes.
  virtual address vtable_at_destination(const vtable_match& match) const { return match.on_device; }
  virtual trait_direction direction_of_trait(address object) const = 0;
  /// Whether the memory that a trait names becomes a piece.
  virtual bool follows(const claim& what) = 0;

  piece array_at(address start, const type_table* element, std::size_t count, place from) const;
  piece object_at(address start, const type_table& type, place from);
  /// What a reference, span or view at `pointer` refers to.
  piece viewed_at(address start, const type_table& type, std::size_t count, place pointer);
  index add(const piece& found);
  /// A control block that owns its object, as the table of its class says.
  index add_control_block(address control, address vtable, place from);
  index add_stand_in(address control, int uses, int weaks, place from);
  /// Makes the slot of a shared or weak pointer a link to its object, whose piece it returns.
  index add_shared_object(const type_table& type, place pointer, slot& added);
  slot& add_slot(address at, address value, slot_kind kind, index target = none);
  /// A link to `target`, or a loose slot if that is `none`.
  void add_raw_pointer(const type_table& type, address at, address value, index target);
  void link(address at, address value, index target) { add_slot(at, value, slot_kind::link, target); }
  const std::byte* read(address start, std::size_t size, address at);
  [[noreturn]] void fail(address at, const std::string& problem) const { paths_.fail(current_, at, problem); }

  const schema& tables_;
  device_view* const view_;
  object_graph& graph_;
  visited_set& visited_;
  index current_ = none; ///< The piece whose elements are being visited.

private:
  // In walker.cpp.
  void visit_elements(const piece& holder, address_range elements);
  void visit(const type_table& type, place object);
  void visit_members(const type_table& type, place object);
  void visit_with_trait(const type_table& type, place object);
  void visit_erased(const type_table& type, place object);
  void find_pointers_in_unions(const claim& what, const type_table* element);
  const type_table* find_anchored(const void* anchor) const;
  void visit_borrowed(const type_table& type, place pointer, std::size_t count);
  void visit_vtable(place object);
  void visit_unique(const type_table& type, place object);
  void check(address start, std::size_t size, std::size_t used, address via) const;
  index schedule_last();

  // In containers.cpp.
  void visit_vector(const type_table& type, place object);
  void visit_bit_vector(const type_table& type, place object);
  void visit_string(const type_table& type, place object);
  void visit_valarray(const type_table& type, place object);
  void visit_deque(const type_table& type, place object);
  void visit_list(const type_table& type, place object);
  void visit_tree(const type_table& type, place object);
  void visit_hashtable(const type_table& type, place object);
  void visit_chain(const type_table& type, place object, place head);

  bool is_first_visit(const type_table& type, place object);
  index add_storage(const type_table& type, place object, const type_table* element, address start,
                    std::size_t count, std::size_t size);
  index add_node(const type_table& type, place object, address node);
  void link_from(index holder, address at, address value, index target);

  path_finder paths_;
  index visited_end_ = 0;
  index pending_end_ = 0; ///< No piece from here on has to be visited.

  /// The object whose trait is running, or is about to.
  struct trait_state {
    place object{};
    std::size_t size = 0;
    index first_slot = 0;
    std::size_t first_union = 0;
  } trait_;
  /// The unions within the objects whose traits are running, one object's after another's.
  std::vector<address_range> unions_;
};

// These run for each object. Inlined, they keep a piece in registers until it has its place.

inline piece walker::array_at(address start, const type_table* element, std::size_t count, place from) const {
  piece found;
  found.start = start;
  found.size = found.used = saturating_size(count, element != nullptr ? element->size : 1);
  found.element = element;
  found.count = count;
  found.via = from.at;
  found.align = element != nullptr ? static_cast<std::uint32_t>(element->align) : 1;
  return found;
}

[[gnu::always_inline]] inline index walker::add(const piece& found) {
  check(found.start, found.size, found.used, found.via);
  piece& added = graph_.pieces.emplace_back();
  prefetch_ahead(&added);
  added = found;
  added.parent = current_;
  return found.has_slots() && found.count != 0 ? schedule_last()
                                               : static_cast<index>(graph_.pieces.size() - 1);
}

inline slot& walker::add_slot(address at, address value, slot_kind kind, index target) {
  if (kind == slot_kind::loose || kind == slot_kind::unused)
    graph_.has_loose_slots = true;
  slot& added = graph_.slots.emplace_back();
  prefetch_ahead(&added);
  return added = {.at = at, .value = value, .holder = current_, .target = target, .kind = kind};
}

} // namespace kernelc::detail
