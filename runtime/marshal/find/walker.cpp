// The work list, and every kind of type but the containers.
#include "marshal/find/walker.hpp"

#include "marshal/find/stray_error.hpp"
#include "marshal/libstdcxx.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>
#include <vector>

namespace kernelc {

void marshaller::add(const detail::claim& claim) { walker_.add_claim(claim, nullptr); }
void marshaller::add(const detail::claim& claim, const detail::own_allocator& allocator) {
  walker_.add_claim(claim, &allocator);
}
void marshaller::add_member(const void* member, const void* anchor) {
  walker_.add_active_member(member, anchor);
}

namespace detail {
namespace {

using format::type_kind;

constexpr const char* unknown_type_problem = "has a trait that names a type which kernelc has not compiled";

ownership ownership_of(const claim& what) {
  if (!what.is_owned)
    return ownership::borrowed;
  if (what.how == storage::allocator)
    return ownership::operator_new;
  return what.how == storage::malloc ? ownership::malloc : ownership::array_new;
}

} // namespace

walker::walker(const walk_subject& subject, device_view* view, object_graph& graph, visited_set& visited)
    : tables_(subject.tables), view_(view), graph_(graph), visited_(visited),
      paths_(graph, view, subject.name, subject.name_root) {
  graph.clear();
  visited.clear();
}

void walker::add_root(address start, const type_table* type, std::size_t count, bool is_const) {
  assert(current_ == none && "roots come before the walk");
  piece root = array_at(start, type, count, {});
  root.is_const = is_const;
  add(root);
}

void walker::run() {
  // Visiting this many elements again costs less than looking for them.
  constexpr std::size_t few = 4;
  std::vector<address_range> fresh;
  for (; visited_end_ < pending_end_; ++visited_end_) {
    current_ = visited_end_;
    if (!graph_.pieces[current_].is_pending)
      continue;
    const piece holder = graph_.pieces[current_];
    const address first = holder.start + holder.first;
    const address_range elements{first, first + holder.count * holder.element->size};
    if (holder.count <= few || holder.owner != ownership::borrowed || holder.element->size == 0) {
      visit_elements(holder, elements);
      continue;
    }
    // Views may overlap, as all the suffixes of an array do.
    visited_.cover(*holder.element, holder.is_const, elements, fresh);
    for (const address_range part : fresh)
      visit_elements(holder, part);
  }
}

inline void walker::visit_elements(const piece& holder, address_range elements) {
  const std::size_t size = elements.end - elements.begin;
  const place first{elements.begin, read(elements.begin, size, elements.begin), holder.is_const};
  for (std::size_t offset = 0; offset < size; offset += holder.element->size)
    visit(*holder.element, first + offset);
}

void walker::visit(const type_table& type, place object) {
  switch (type.kind) {
  case type_kind::bytes:
    return;
  case type_kind::record:
    return type.trait != 0 ? visit_with_trait(type, object) : visit_members(type, object);
  case type_kind::array:
    for (std::size_t i = 0; i < type.count && !type.is_flat; ++i)
      visit(*type.held, object + i * type.held->size);
    return;
  case type_kind::choice:
    if (const member* held = held_alternative(type, object.bytes))
      visit(*held->type, object + held->field->offset);
    return;
  case type_kind::counted:
    visit_vtable(object);
    if (load<libstdcxx::control_block>(object.bytes).uses != 0)
      visit_members(type, object);
    return;
  case type_kind::pointer:
    if (const auto value = load<address>(object.bytes))
      visit_pointer(type, object, value);
    return;
  case type_kind::reference:
    return visit_borrowed(type, object, 1);
  case type_kind::span:
    return visit_borrowed(
        type, object, type.size == sizeof(address) ? type.count : load<libstdcxx::span>(object.bytes).length);
  case type_kind::string_view:
    return visit_borrowed(type, object + offsetof(libstdcxx::counted_pointer, data),
                          load<libstdcxx::counted_pointer>(object.bytes).length);
  case type_kind::function:
  case type_kind::member_function:
    // An odd member pointer is an offset into a vtable, which is the same on both sides.
    if (const auto value = load<address>(object.bytes);
        value != 0 && (type.kind == type_kind::function || value % 2 == 0))
      visit_function(object.at, value);
    return;
  case type_kind::vtable:
    return visit_vtable(object);
  case type_kind::host_only:
    add_slot(object.at, address_of(&type), slot_kind::hole);
    return;
  case type_kind::vector:
    return visit_vector(type, object);
  case type_kind::bit_vector:
    return visit_bit_vector(type, object);
  case type_kind::string:
    return visit_string(type, object);
  case type_kind::valarray:
    return visit_valarray(type, object);
  case type_kind::deque:
    return visit_deque(type, object);
  case type_kind::list:
    return visit_list(type, object);
  case type_kind::forward_list:
    if (is_first_visit(type, object))
      visit_chain(type, object, object);
    return;
  case type_kind::tree:
    return visit_tree(type, object);
  case type_kind::hashtable:
    return visit_hashtable(type, object);
  case type_kind::unique:
    return visit_unique(type, object);
  case type_kind::shared:
  case type_kind::weak:
    return visit_shared(type, object);
  case type_kind::buffer:
  case type_kind::resident:
    return visit_device_handle(type, object);
  case type_kind::erased:
    return visit_erased(type, object);
  case type_kind::refused:
    if (!type.is_union() || object.at - trait_.object.at >= trait_.size)
      return visit_stuck(type, object);
    unions_.push_back({object.at, object.at + type.size});
  }
}

void walker::visit_stuck(const type_table& type, place object) {
  if (type.kind == type_kind::refused)
    fail(object.at, refusal_of(type));
  // Otherwise it is a stray that has come back as it went.
  if (format::is_symbol_key(load<address>(object.bytes + type.tag_offset)))
    fail(object.at, "holds an object whose type has no host code");
}

void walker::visit_erased(const type_table& type, place object) {
  const auto manager = load<address>(object.bytes + type.tag_offset);
  if (manager == 0)
    return;
  const type_table* contents =
      find_anchored(format::is_symbol_key(manager) ? find_address(manager) : pointer_to(manager));
  if (contents == nullptr)
    return visit_stuck(type, object);
  visit_members(type, object);
  visit(*contents, object);
}

const type_table* walker::find_anchored(const void* anchor) const {
  const type_table* own = tables_.anchored(anchor);
  return own != nullptr ? own : anchored_anywhere(anchor);
}

void walker::visit_members(const type_table& type, place object) {
  // A node handle can change a map's key, although that is declared const.
  const bool trusts_const = !graph_.pieces[current_].is_node;
  for (const member& inner : type.members) {
    if (inner.type == nullptr || inner.type->is_flat)
      continue;
    place part = object + inner.field->offset;
    part.is_const = !inner.field->is_mutable && (object.is_const || (inner.field->is_const && trusts_const));
    visit(*inner.type, part);
  }
}

void walker::visit_with_trait(const type_table& type, place object) {
  if (type.run_trait == nullptr)
    fail(object.at, "has a trait that is not linked into the program: " + type.name);
  const trait_state outer =
      std::exchange(trait_, {object, type.size, static_cast<index>(graph_.slots.size()), unions_.size()});
  visit_members(type, object);
  marshaller calls(*this);
  type.run_trait(object.bytes, calls, direction_of_trait(object.at));
  unions_.resize(trait_.first_union);
  trait_ = outer;
}

void walker::add_active_member(const void* member, const void* anchor) {
  const type_table* type = find_anchored(anchor);
  if (type == nullptr)
    fail(trait_.object.at, unknown_type_problem);
  const place active = trait_.object + (address_of(member) - address_of(trait_.object.bytes));
  const auto own_unions = std::span(unions_).subspan(trait_.first_union);
  const auto holder = std::ranges::find_if(own_unions, [&](address_range bytes) {
    return bytes.contains(active.at) && type->size <= bytes.end - active.at;
  });
  if (holder == own_unions.end() && type->is_flat)
    return;
  if (holder == own_unions.end())
    fail(trait_.object.at, "has a trait that calls holds() on something that is not in one of its unions");
  *holder = {}; // What it holds is now known.
  visit(*type, active);
}

/// No table says where a union's pointers are. But a word that leads into memory which the trait names is
/// one.
void walker::find_pointers_in_unions(const claim& what, const type_table* element) {
  const std::size_t size = saturating_size(what.capacity, what.element_size);
  for (const address_range bytes : std::span(unions_).subspan(trait_.first_union))
    for (address at = bytes.begin; at + sizeof(address) <= bytes.end; at += sizeof(address)) {
      const auto value = load<address>(trait_.object.bytes + (at - trait_.object.at));
      if (value - address_of(what.data) > size ||
          std::ranges::count(std::span(graph_.slots).subspan(trait_.first_slot), at, &slot::at) != 0)
        continue;
      graph_.raw_pointers.push_back({static_cast<index>(graph_.slots.size()), element});
      slot& pointer = add_slot(at, value, slot_kind::loose);
      pointer.is_raw = true;
      pointer.can_write = !what.is_const;
    }
}

void walker::add_claim(const claim& what, const own_allocator* allocator) {
  const address data = address_of(what.data);
  const address at = trait_.object.at;
  if (data == 0)
    return;
  const type_table* element = what.anchor != nullptr ? find_anchored(what.anchor) : nullptr;
  find_pointers_in_unions(what, element);
  if (!follows(what))
    return;
  if (what.count > what.capacity)
    fail(at, "has a trait that gives more elements than capacity");
  if (what.anchor != nullptr && element == nullptr)
    fail(at, unknown_type_problem);

  piece found = element != nullptr && what.is_object ? object_at(data, *element, trait_.object)
                                                     : array_at(data, element, what.count, trait_.object);
  if (element == nullptr || !what.is_object) {
    found.start -= what.cookie;
    found.first = static_cast<std::uint32_t>(what.cookie);
    found.used = what.cookie + what.count * what.element_size;
    found.size = what.cookie + std::min(saturating_size(what.capacity, what.element_size), largest_piece);
    found.align = static_cast<std::uint32_t>(what.element_align);
  }
  found.owner = ownership_of(what);
  if (allocator != nullptr) {
    found.owner = ownership::own_allocator;
    found.allocator = static_cast<std::uint16_t>(std::ranges::find(graph_.allocators, allocator) -
                                                 graph_.allocators.begin());
    if (found.allocator == graph_.allocators.size())
      graph_.allocators.push_back(allocator);
  }
  // Such an allocator, or whoever lends the memory, may align it for vector instructions.
  if (constexpr address widest_vector = 64; !what.is_object && (allocator != nullptr || !what.is_owned))
    found.align = std::max(found.align, 1U << std::countr_zero(data | widest_vector));
  // The trait is a const function, so an accessor's const says nothing unless the object is const too.
  found.is_const = what.is_const && (!what.is_owned || trait_.object.is_const);
  const index target = add(found);
  if (view_ == nullptr && what.cookie != 0)
    add_slot(data - sizeof(std::size_t), what.capacity, slot_kind::constant).holder = target;

  // Tying the object's own pointers to the storage keeps its end from being taken for a neighbour's start.
  for (slot& pointer : std::span(graph_.slots).subspan(trait_.first_slot)) {
    const bool is_inside = found.start <= pointer.value && pointer.value < found.end();
    if (pointer.is_raw && (is_inside || (pointer.kind == slot_kind::loose && pointer.value == found.end()))) {
      pointer.kind = slot_kind::link;
      pointer.target = target;
      pointer.is_claimed = true;
    }
  }
}

void walker::visit_pointer(const type_table& type, place pointer, address value) {
  add_raw_pointer(type, pointer.at, value, none);
}

void walker::add_raw_pointer(const type_table& type, address at, address value, index target) {
  graph_.raw_pointers.push_back({static_cast<index>(graph_.slots.size()), type.held});
  slot& pointer = add_slot(at, value, target == none ? slot_kind::loose : slot_kind::link, target);
  pointer.is_raw = true;
  pointer.can_write = !type.element_is_const;
  pointer.leads_to_data = type.held != nullptr && type.held->is_flat;
}

/// A reference, span or view, whose pointer lies at `pointer`.
void walker::visit_borrowed(const type_table& type, place pointer, std::size_t count) {
  const auto value = load<address>(pointer.bytes);
  if (value == 0 && count != 0 && type.kind != type_kind::reference)
    fail(pointer.at, "is a view of " + std::to_string(count) + " elements at a null pointer");
  if (value != 0 && count == 0)
    add_slot(pointer.at, value, slot_kind::unused);
  else if (value != 0)
    visit_view(type, pointer, add_slot(pointer.at, value, slot_kind::link), count);
}

piece walker::viewed_at(address start, const type_table& type, std::size_t count, place pointer) {
  piece found = type.kind == type_kind::reference ? object_at(start, *type.held, pointer)
                                                  : array_at(start, type.held, count, pointer);
  found.align = std::max(found.align, static_cast<std::uint32_t>(type.held->align));
  found.is_const = type.element_is_const || type.kind == type_kind::string_view;
  return found;
}

void walker::visit_vtable(place object) {
  const vtable_match match = find_vtable(load<address>(object.bytes), object.at);
  add_slot(object.at, vtable_at_destination(match), slot_kind::constant).is_vtable = true;
}

void walker::visit_unique(const type_table& type, place object) {
  const auto value = load<address>(object.bytes);
  if (value == 0)
    return;
  piece found = object_at(value, *type.held, object);
  found.owner = ownership::operator_new;
  found.is_const = type.element_is_const;
  link(object.at, value, add(found));
}

index walker::add_control_block(address control, address vtable, place from) {
  piece found = array_at(control, find_vtable(vtable, from.at).type, 1, from);
  found.owner = ownership::operator_new;
  return add(found);
}

index walker::add_stand_in(address control, int uses, int weaks, place from) {
  index& known = visited_[{control, nullptr, 0, false}];
  if (known != none)
    return known;
  piece found = array_at(control, nullptr, sizeof(libstdcxx::control_block), from);
  found.owner = ownership::stand_in;
  found.align = alignof(libstdcxx::control_block);
  known = add(found);
  graph_.owners.push_back({known, uses, weaks});
  // Slots give all of its bytes, since other threads may be changing the host's control block.
  const libstdcxx::control_block stand_in{tables_.host_owner_vtable(), uses, weaks};
  for (std::size_t offset = 0; offset < sizeof stand_in && view_ == nullptr; offset += sizeof(address))
    add_slot(control + offset, load<address>(pointer_to(address_of(&stand_in) + offset)), slot_kind::constant)
        .holder = known;
  return known;
}

index walker::add_shared_object(const type_table& type, place pointer, slot& added) {
  if (type.is_array_owner())
    fail(pointer.at, array_owner_problem);
  piece found = object_at(added.value, *type.held, pointer);
  found.owner = ownership::shared;
  found.is_const = type.element_is_const;
  added.kind = slot_kind::link;
  return added.target = add(found);
}

/// The complete object of which `start` is a subobject.
piece walker::object_at(address start, const type_table& type, place from) {
  piece found = array_at(start, &type, 1, from);
  if (type.is_dynamic) {
    const vtable_match match = find_vtable(load<address>(read(start, sizeof(address), from.at)), from.at);
    found = array_at(start + offset_to_top(match.on_host), match.type, 1, from);
  }
  found.is_object = true;
  return found;
}

void walker::check(address start, std::size_t size, std::size_t used, address via) const {
  if (size >= largest_piece || used > size)
    fail(via, "has an impossible size");
  if (view_ != nullptr && !view_->holds(start, size))
    fail(via, "owns memory that neither came from the host nor was allocated by the kernel");
  if (graph_.pieces.size() >= none || graph_.slots.size() >= none / 2)
    fail(via, "reaches more objects than one launch can hold");
}

/// Queues the last piece, which has pointers. If it is known already, drops it and returns the earlier one.
index walker::schedule_last() {
  const auto added = static_cast<index>(graph_.pieces.size() - 1);
  piece& found = graph_.pieces.back();
  // A node is found once, with its container.
  if (!found.is_node) {
    index& known = visited_[{found.start + found.first, found.element, found.count, found.is_const}];
    if (known != none) {
      const piece& earlier = graph_.pieces[known];
      if (earlier.owner != found.owner || earlier.size != found.size)
        return added;
      graph_.pieces.pop_back();
      return known;
    }
    known = added;
  }
  found.is_pending = true;
  pending_end_ = added + 1;
  return added;
}

const std::byte* walker::read(address start, std::size_t size, address at) {
  const std::byte* bytes = view_ != nullptr ? view_->read(start, size) : pointer_to(start);
  if (bytes == nullptr)
    fail(at, "owns memory that neither came from the host nor was allocated by the kernel");
  return bytes;
}

} // namespace detail
} // namespace kernelc
