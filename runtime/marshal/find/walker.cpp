// The work list, and every kind of type but the containers.
#include "marshal/find/walker.hpp"

#include "marshal/libstdcxx.hpp"

#include <algorithm>
#include <cassert>
#include <vector>

namespace kernelc {

void marshaller::add(const detail::claim& claim) { walker_.add_claim(claim); }

namespace detail {
namespace {

using format::type_kind;

ownership ownership_of(const claim& what) {
  if (!what.is_owned)
    return ownership::borrowed;
  if (what.how == storage::allocator)
    return ownership::operator_new;
  return what.how == storage::malloc ? ownership::malloc : ownership::array_new;
}

/// A refusal's remedy follows its reason on a second line.
std::string on_one_line(std::string text) {
  if (const std::size_t end = text.find('\n'); end != std::string::npos)
    text.replace(end, 1, "; ");
  return text;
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
  case type_kind::refused:
    fail(object.at, "cannot travel: " + on_one_line(type.reason));
  }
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
  const auto first_slot = static_cast<index>(graph_.slots.size());
  visit_members(type, object);
  trait_object_ = object;
  trait_first_slot_ = first_slot;
  marshaller calls(*this);
  type.run_trait(object.bytes, calls, direction_of_trait(object.at));
}

void walker::add_claim(const claim& what) {
  const address data = address_of(what.data);
  const address at = trait_object_.at;
  if (data == 0 || !follows(what))
    return;
  if (what.count > what.capacity)
    fail(at, "has a trait that gives more elements than capacity");

  const type_table* element = nullptr;
  if (what.anchor != nullptr) {
    element = tables_.anchored(what.anchor);
    if (element == nullptr && (element = anchored_anywhere(what.anchor)) == nullptr)
      fail(at, "has a trait that names a type which kernelc has not compiled");
  }
  piece found = element != nullptr && what.is_object ? object_at(data, *element, trait_object_)
                                                     : array_at(data, element, what.count, trait_object_);
  if (element == nullptr || !what.is_object) {
    found.start -= what.cookie;
    found.first = static_cast<std::uint32_t>(what.cookie);
    found.used = what.cookie + what.count * what.element_size;
    found.size = what.cookie + std::min(saturating_size(what.capacity, what.element_size), largest_piece);
    found.align = static_cast<std::uint32_t>(what.element_align);
  }
  found.owner = ownership_of(what);
  // The trait is a const function, so an accessor's const says nothing unless the object is const too.
  found.is_const = what.is_const && (!what.is_owned || trait_object_.is_const);
  const index target = add(found);
  if (view_ == nullptr && what.cookie != 0)
    add_slot(data - sizeof(std::size_t), what.capacity, slot_kind::constant).holder = target;

  // Tying the object's own pointers to the storage keeps its end from being taken for a neighbour's start.
  for (slot& pointer : std::span(graph_.slots).subspan(trait_first_slot_)) {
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
