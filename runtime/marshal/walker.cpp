// The work list, and every kind of type but the containers.
#include "marshal/walker.hpp"

#include "device/memory/allocation.hpp"
#include "marshal/host_memory.hpp"
#include "marshal/libstdcxx.hpp"

#include <algorithm>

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

const address_range* find_lent(std::span<const address_range> lent, address pointer) {
  auto after = std::ranges::upper_bound(lent, pointer, {}, &address_range::begin);
  return after != lent.begin() && pointer <= after[-1].end ? &after[-1] : nullptr;
}

/// A refusal's remedy follows its reason on a second line.
std::string on_one_line(std::string text) {
  if (const std::size_t end = text.find('\n'); end != std::string::npos)
    text.replace(end, 1, "; ");
  return text;
}

bool is_character(const shape& type) {
  return type.kind == type_kind::bytes && type.size <= sizeof(char32_t) && type.size != 0 &&
         type.name.find("char") != std::string::npos && type.name.find("signed") == std::string::npos;
}

} // namespace

walker::walker(const walk_setup& setup, object_graph& graph, visited_set& visited)
    : setup_(setup), graph_(graph), visited_(visited),
      paths_(graph, setup.view, *setup.subject, setup.name_root) {
  graph.clear();
  visited.clear();
}

void walker::add_root(address start, const shape& type, std::size_t count, bool is_const) {
  current_ = none;
  piece root = array_at(start, &type, count, {});
  root.is_const = is_const;
  add(root);
}

void walker::run() {
  for (current_ = 0; current_ < pending_end_; ++current_) {
    if (!graph_.pieces[current_].is_pending)
      continue;
    const piece one = graph_.pieces[current_];
    const address first = one.start + one.first;
    const place elements{first, read(first, one.count * one.element->size, first), one.is_const};
    for (std::size_t i = 0; i < one.count; ++i)
      visit(*one.element, elements + i * one.element->size);
  }
}

void walker::visit(const shape& type, place object) {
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
    return visit_pointer(type, object);
  case type_kind::reference:
    return visit_borrowed(type, object, 1);
  case type_kind::span:
    return visit_borrowed(
        type, object, type.size == sizeof(address) ? type.count : load<libstdcxx::span>(object.bytes).length);
  case type_kind::string_view:
    return visit_borrowed(type, object + offsetof(libstdcxx::counted_pointer, data),
                          load<libstdcxx::counted_pointer>(object.bytes).length);
  case type_kind::function:
    return visit_function(object);
  case type_kind::member_function:
    if (load<address>(object.bytes) % 2 == 0)
      visit_function(object);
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

void walker::visit_members(const shape& type, place object) {
  // A node handle can change a map's key, although that is declared const.
  const bool trusts_const = !graph_.pieces[current_].is_node;
  for (const member& one : type.members) {
    if (one.type == nullptr || one.type->is_flat)
      continue;
    place part = object + one.field->offset;
    part.is_const = !one.field->is_mutable && (object.is_const || (one.field->is_const && trusts_const));
    visit(*one.type, part);
  }
}

void walker::visit_with_trait(const shape& type, place object) {
  if (type.run_trait == nullptr)
    fail(object.at, "has a trait that is not linked into the program: " + type.name);
  const auto first_slot = static_cast<index>(graph_.slots.size());
  visit_members(type, object);
  trait_object_ = object;
  trait_first_slot_ = first_slot;
  marshaller calls(*this);
  const int from = setup_.image.contains(object.at) ? trait_from_gpu : trait_from_gpu_new;
  type.run_trait(object.bytes, calls, is_sending() ? trait_to_gpu : from);
}

void walker::add_claim(const claim& what) {
  const address data = address_of(what.data);
  const address at = trait_object_.at;
  if (data == 0 || (!what.is_owned && (what.count == 0 || setup_.mode == walk_mode::restore)))
    return;
  // Device memory passes as it is; the pointer's own slot checks it.
  if (is_sending() ? classify(what.data).kind == memory_kind::device : !setup_.view->holds(data, 0))
    return;
  if (what.count > what.capacity)
    fail(at, "has a trait that gives more elements than capacity");

  const shape* element = nullptr;
  if (what.anchor != nullptr) {
    element = setup_.tables->anchored(what.anchor);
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
  if (is_sending() && what.cookie != 0)
    add_slot(data - sizeof(std::size_t), what.capacity, slot_kind::constant).holder = target;

  // Tying the object's own pointers to the storage keeps its end from being taken for a neighbour's start.
  for (slot& pointer : std::span(graph_.slots).subspan(trait_first_slot_)) {
    const bool is_inside = found.start <= pointer.value && pointer.value < found.end();
    if (pointer.is_raw && (is_inside || (pointer.kind == slot_kind::loose && pointer.value == found.end()))) {
      pointer.kind = slot_kind::link;
      pointer.target = target;
    }
  }
}

void walker::visit_pointer(const shape& type, place object) {
  const auto value = load<address>(object.bytes);
  if (value == 0)
    return;
  const shape* element = type.held;
  const address_range* lent = find_lent(setup_.lent, value);
  piece found;
  if (lent != nullptr && classify(pointer_to(lent->begin)).kind != memory_kind::device) {
    const std::size_t size = lent->end - lent->begin;
    if (element != nullptr && (element->size == 0 || size % element->size != 0))
      element = nullptr;
    found = array_at(lent->begin, element, element != nullptr ? size / element->size : size, object);
  } else if (is_sending() && graph_.pieces[current_].is_global && type.element_is_const &&
             element != nullptr && is_character(*element)) {
    if (const std::size_t size = literal_size(value, element->size))
      found = array_at(value, element, size / element->size, object);
  }
  found.is_const = type.element_is_const;
  const bool is_loose = found.start == 0;
  const auto pointee_size = static_cast<index>(type.held != nullptr ? type.held->size : 0);
  slot& pointer = add_slot(object.at, value, is_loose ? slot_kind::loose : slot_kind::link,
                           is_loose ? pointee_size : add(found));
  pointer.is_raw = true;
  pointer.can_write = !type.element_is_const;
  pointer.leads_to_data = type.held != nullptr && type.held->is_flat;
}

/// A reference, span or view, whose pointer lies at `pointer`.
void walker::visit_borrowed(const shape& type, place pointer, std::size_t count) {
  const auto value = load<address>(pointer.bytes);
  if (value == 0) {
    if (count != 0 && type.kind != type_kind::reference)
      fail(pointer.at, "is a view of " + std::to_string(count) + " elements at a null pointer");
    return;
  }
  slot& added = add_slot(pointer.at, value, count == 0 ? slot_kind::unused : slot_kind::link);
  if (count == 0)
    return;
  if (!is_sending() && (setup_.mode == walk_mode::restore || !setup_.view->holds(value, 0))) {
    added.kind = slot_kind::loose;
    graph_.has_loose_slots = true;
    return;
  }
  if (is_sending() && !is_on_stack(value) &&
      take_device_pointer(added, type.held, saturating_size(count, type.held->size))) {
    graph_.device_targets.back().is_const = type.element_is_const;
    return;
  }

  const bool is_unconstructed =
      current_ == 0 && std::ranges::find(setup_.unconstructed, value) != setup_.unconstructed.end();
  piece found = is_unconstructed                    ? array_at(value, nullptr, type.held->size, pointer)
                : type.kind == type_kind::reference ? object_at(value, *type.held, pointer)
                                                    : array_at(value, type.held, count, pointer);
  found.align = std::max(found.align, static_cast<std::uint32_t>(type.held->align));
  found.is_const = !is_unconstructed && (type.element_is_const || type.kind == type_kind::string_view);
  added.target = add(found);
}

void walker::visit_function(place object) {
  const auto value = load<address>(object.bytes);
  if (value == 0 || setup_.mode == walk_mode::rebuild)
    return;
  address twin = is_sending() ? setup_.tables->device_function(value) : setup_.tables->host_function(value);
  if (twin == 0 && !is_sending())
    twin = address_of(find_address(value));
  if (twin == 0 && is_sending())
    fail(object.at, "points to a function that was not compiled for the device. Take the function's address "
                    "in a file that kernelc compiles into the same program or library as the kernel. If "
                    "you did, it uses what a GPU cannot do; call it directly from a kernel to see what");
  if (twin == 0)
    fail(object.at, "points to a function that has no host code");
  add_slot(object.at, twin, slot_kind::constant);
}

vtable_match walker::find_vtable(address pointer, address at) const {
  vtable_match match =
      is_sending() ? setup_.tables->host_vtable(pointer) : setup_.tables->device_vtable(pointer);
  if (!match && !is_sending())
    match = device_vtable_anywhere(pointer);
  if (!match && is_sending() && setup_.accepts_any_class)
    match = host_vtable_anywhere(pointer);
  if (!match && is_sending())
    fail(at, "is an object of " + class_name(pointer) +
                 ", which was not compiled for the device. Define the class in a file that kernelc compiles "
                 "into the same program or library as the kernel");
  if (!match)
    fail(at, "is an object of a class that has no host code, or has been destroyed");
  return match;
}

void walker::visit_vtable(place object) {
  const vtable_match match = find_vtable(load<address>(object.bytes), object.at);
  const bool goes_to_device = is_sending() || setup_.mode == walk_mode::rebuild;
  add_slot(object.at, goes_to_device ? match.on_device : match.on_host, slot_kind::constant).is_vtable = true;
}

void walker::visit_unique(const shape& type, place object) {
  const auto value = load<address>(object.bytes);
  if (value == 0)
    return;
  piece found = object_at(value, *type.held, object);
  found.owner = ownership::operator_new;
  found.is_const = type.element_is_const;
  link(object.at, value, add(found));
}

index walker::add_stand_in(address control, place from) {
  index& known = visited_[{control, nullptr, 0, false}];
  if (known != none)
    return known;
  piece found = array_at(control, nullptr, sizeof(libstdcxx::control_block), from);
  found.owner = ownership::stand_in;
  found.align = alignof(libstdcxx::control_block);
  const auto counts = is_sending() ? libstdcxx::read_counts(control)
                                   : load<libstdcxx::control_block>(read(control, found.size, from.at));
  known = add(found);
  graph_.owners.push_back({known, counts.uses, counts.weaks});
  if (is_sending()) {
    const libstdcxx::control_block stand_in{setup_.tables->host_owner_vtable(), counts.uses, counts.weaks};
    for (std::size_t offset = 0; offset < sizeof stand_in; offset += sizeof(address))
      add_slot(control + offset, load<address>(pointer_to(address_of(&stand_in) + offset)),
               slot_kind::constant)
          .holder = known;
  }
  return known;
}

void walker::visit_shared(const shape& type, place object) {
  const auto [value, control] = load<libstdcxx::shared_pointer>(object.bytes);
  const address control_at = object.at + offsetof(libstdcxx::shared_pointer, control);
  const bool is_weak = type.kind == type_kind::weak;
  bool brings_object = setup_.mode != walk_mode::restore;
  bool is_expired = false;
  index stand_in = none;

  if (control != 0) {
    const auto counts =
        is_sending()
            ? libstdcxx::read_counts(control)
            : load<libstdcxx::control_block>(read(control, sizeof(libstdcxx::control_block), object.at));
    is_expired = is_weak && counts.uses == 0;
    if (is_sending() || counts.vtable == setup_.tables->host_owner_vtable()) {
      stand_in = add_stand_in(control, object);
      link(control_at, control, stand_in);
      brings_object = brings_object || !setup_.image.contains(control);
    } else {
      // Device code made this block, which owns the object as its own table says.
      piece found = array_at(control, find_vtable(counts.vtable, object.at).type, 1, object);
      found.owner = ownership::operator_new;
      link(control_at, control, add(found));
      brings_object = false;
    }
  }

  index target = none;
  if (value != 0 && is_expired) {
    add_slot(object.at, 0, slot_kind::constant);
  } else if (value != 0) {
    slot& added = add_slot(object.at, value, slot_kind::loose);
    const bool is_elsewhere =
        is_sending() ? take_device_pointer(added, type.held, 0) : !setup_.view->holds(value, 0);
    if (brings_object && !is_elsewhere) {
      piece found = object_at(value, *type.held, object);
      found.owner = ownership::shared;
      found.is_const = type.element_is_const;
      added.kind = slot_kind::link;
      added.target = target = add(found);
    }
  }
  if (stand_in != none && !is_sending())
    graph_.shared_uses.push_back({stand_in, target, type.held, value, is_weak});
}

void walker::visit_device_handle(const shape& type, place object) {
  const auto [value, second] = load<libstdcxx::span>(object.bytes);
  const bool is_resident = type.kind == type_kind::resident;
  if (setup_.mode == walk_mode::copy && value != 0)
    fail(object.at, "is a buffer, which cannot be copied");
  if (is_sending() && is_resident && value == 0)
    fail(object.at, "is a resident that has been moved from");
  if (value == 0 || setup_.mode == walk_mode::restore)
    return;
  slot& added =
      add_slot(object.at, value, slot_kind::device, static_cast<index>(graph_.device_targets.size()));
  const std::size_t size = is_resident || type.held == nullptr ? 0 : second * type.held->size;
  if ((is_resident || size == 0 || count_devices() > 1) && take_device_pointer(added, type.held, size)) {
    graph_.device_targets.back().is_const = is_resident && object.is_const;
    return;
  }
  graph_.device_targets.push_back(
      {{value, value + size}, nullptr, type.held == nullptr || !type.held->is_flat});
}

/// If the slot points to device memory, makes it say so. A `size` of zero stands for the whole allocation.
bool walker::take_device_pointer(slot& pointer, const shape* element, std::size_t size) {
  const pointer_info memory = classify(pointer_to(pointer.value));
  if (memory.kind != memory_kind::device)
    return false;
  if (memory.is_freed)
    paths_.fail(pointer.holder, pointer.at, "points to device memory that has been freed");
  if (memory.device != nullptr && memory.device->index != setup_.device->index)
    paths_.fail(pointer.holder, pointer.at,
                "is on the device " + memory.device->label() + ", but is used on " + setup_.device->label());
  const address base = address_of(memory.base);
  const address_range whole{base, base + memory.size};
  const address_range range = size != 0 ? address_range{pointer.value, pointer.value + size} : whole;
  pointer.kind = slot_kind::device;
  pointer.target = static_cast<index>(graph_.device_targets.size());
  graph_.device_targets.push_back({range, static_cast<resident_state*>(memory.tag),
                                   element == nullptr || !element->is_flat, false, whole});
  return true;
}

void walker::resolve_loose_slots() {
  if (!graph_.has_loose_slots)
    return;
  for (slot& one : graph_.slots) {
    if (one.kind != slot_kind::loose && one.kind != slot_kind::unused)
      continue;
    // A stray pointer to a local variable often lies, by chance, one past another that travels.
    const bool is_stray = is_sending() && graph_.is_neighbour(one);
    if ((!is_stray && graph_.link_if_inside(one)) || one.kind == slot_kind::unused)
      continue;
    if (setup_.view != nullptr && setup_.view->holds(one.value, 0))
      paths_.fail(one.holder, one.at, "points to memory that ends with the launch, and that nothing owns");
    if (take_device_pointer(one, nullptr, 0))
      graph_.device_targets.back().holds_pointers = !one.leads_to_data;
    else
      paths_.fail(one.holder, one.at,
                  "points to host memory that does not travel, since a raw pointer has no length. Use a "
                  "std::span or a container, lend the memory with kernelc::raw(), give the class a "
                  "__to_gpu__ trait, or mark the member [[host_only]]");
  }
}

/// The complete object of which `start` is a subobject.
piece walker::object_at(address start, const shape& type, place from) {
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
  if (setup_.view != nullptr && !setup_.view->holds(start, size))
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
  const std::byte* bytes = setup_.view != nullptr ? setup_.view->read(start, size) : pointer_to(start);
  if (bytes == nullptr)
    fail(at, "owns memory that neither came from the host nor was allocated by the kernel");
  return bytes;
}

} // namespace detail
} // namespace kernelc
