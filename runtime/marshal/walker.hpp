// Finds all that some objects reach, by their types' tables. The graph's pieces are the work list, so depth
// takes no stack.
#pragma once

#include "device/device_state.hpp"
#include "marshal/device_view.hpp"
#include "marshal/object_graph.hpp"
#include "marshal/path.hpp"
#include "marshal/visited_set.hpp"

#include <span>
#include <string>
#include <vector>

namespace kernelc::detail {

enum class walk_mode {
  send,    ///< Host objects, on their way to the device.
  restore, ///< What a kernel left of a launch's arguments. Only owning pointers are followed.
  copy,    ///< A resident, on its way to the host.
  rebuild, ///< A resident, on its way to new device memory.
};

struct walk_setup {
  walk_mode mode = walk_mode::send;
  const schema* tables = nullptr;
  const std::string* subject = nullptr; ///< Starts each error message.
  device_state* device = nullptr;
  /// A resident may hold classes of any module; a kernel can call only those of its own.
  bool accepts_any_class = false;

  // When sending.
  std::span<const address_range> lent{};    ///< What `raw` has lent, sorted.
  std::span<const address> unconstructed{}; ///< Static variables that hold no object yet.
  address first_global = ~address{0};       ///< In the first piece, where the references to globals start.

  // Otherwise.
  device_view* view = nullptr;
  const path_finder::root_namer* name_root = nullptr;
  address_range image{}; ///< The launch's image, in which objects have a host address already.
};

/// No address space is larger, so a size past this comes from a length that is not one.
inline constexpr std::size_t largest_piece = std::size_t{1} << 47;

inline std::size_t saturating_size(std::size_t count, std::size_t element_size) {
  std::size_t size = 0;
  return __builtin_mul_overflow(count, element_size, &size) ? ~std::size_t{0} : size;
}

class walker {
public:
  /// Starts `graph` afresh.
  walker(const walk_setup& setup, object_graph& graph, visited_set& visited);

  /// `start` is the first of `count` objects.
  void add_root(address start, const shape& type, std::size_t count = 1, bool is_const = false);
  void run();
  /// After `merge`, on the way to the device: each raw pointer must land in a piece or in device memory.
  void resolve_loose_slots();

  const path_finder& paths() const { return paths_; }

  /// Takes a call from the trait that is running.
  void add_claim(const claim& what);

private:
  /// An object that is being visited.
  struct place {
    address at;
    const std::byte* bytes;
    bool is_const;

    place operator+(std::size_t offset) const { return {at + offset, bytes + offset, is_const}; }
  };

  // In walker.cpp.
  void visit(const shape& type, place object);
  void visit_members(const shape& type, place object);
  void visit_with_trait(const shape& type, place object);
  void visit_pointer(const shape& type, place object);
  void visit_borrowed(const shape& type, place pointer, std::size_t count);
  void visit_function(place object);
  void visit_vtable(place object);
  void visit_unique(const shape& type, place object);
  void visit_shared(const shape& type, place object);
  void visit_device_handle(const shape& type, place object);

  piece array_at(address start, const shape* element, std::size_t count, place from) const;
  piece object_at(address start, const shape& type, place from);
  index add(const piece& found);
  void check(address start, std::size_t size, std::size_t used, address via) const;
  index schedule_last();
  index add_stand_in(address control, place from);
  slot& add_slot(address at, address value, slot_kind kind, index target = none);
  void link(address at, address value, index target) { add_slot(at, value, slot_kind::link, target); }
  bool take_device_pointer(slot& pointer, const shape* element, std::size_t size);
  vtable_match find_vtable(address pointer, address at) const;
  const std::byte* read(address start, std::size_t size, address at);
  [[noreturn]] void fail(address at, const std::string& problem) const { paths_.fail(current_, at, problem); }
  bool is_sending() const { return setup_.mode == walk_mode::send; }

  // In containers.cpp.
  void visit_vector(const shape& type, place object);
  void visit_bit_vector(const shape& type, place object);
  void visit_string(const shape& type, place object);
  void visit_valarray(const shape& type, place object);
  void visit_deque(const shape& type, place object);
  void visit_list(const shape& type, place object);
  void visit_tree(const shape& type, place object);
  void visit_hashtable(const shape& type, place object);
  void visit_chain(const shape& type, place object, place head);

  bool is_first_visit(const shape& type, place object);
  index add_storage(const shape& type, place object, const shape* element, address start, std::size_t count,
                    std::size_t size);
  index add_node(const shape& type, place object, address node);
  void link_from(index holder, address at, address value, index target);

  const walk_setup& setup_;
  object_graph& graph_;
  visited_set& visited_;
  path_finder paths_;
  index current_ = none;  ///< The piece whose elements are being visited.
  index pending_end_ = 0; ///< No piece from here on has to be visited.

  // Of the trait that is running.
  place trait_object_{};
  index trait_first_slot_ = 0;
};

// These run for each object. Inlined, they keep a piece in registers until it has its place.

inline piece walker::array_at(address start, const shape* element, std::size_t count, place from) const {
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
  const bool is_global = current_ == 0 ? found.via >= setup_.first_global
                                       : current_ != none && graph_.pieces[current_].is_global;
  piece& added = graph_.pieces.emplace_back();
  prefetch_ahead(&added);
  added = found;
  added.parent = current_;
  added.is_global = is_global;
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
