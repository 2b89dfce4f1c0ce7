#include "marshal/find/send_walker.hpp"

#include "base/tracked_heap.hpp"
#include "device/memory/allocation.hpp"
#include "marshal/find/end_pointers.hpp"
#include "marshal/find/host_memory.hpp"
#include "marshal/find/plausible.hpp"
#include "marshal/find/stray_error.hpp"
#include "marshal/libstdcxx.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

using format::type_kind;

const address_range* find_lent(std::span<const address_range> lent, address pointer) {
  auto after = std::ranges::upper_bound(lent, pointer, {}, &address_range::begin);
  return after != lent.begin() && pointer <= after[-1].end ? &after[-1] : nullptr;
}

} // namespace

void send_walker::complete() {
  run();
  if (tracked_heap != nullptr)
    bring_heap_blocks();
  graph_.merge(/*keep_seams=*/true);
  resolve_loose_slots();
  graph_.spread_raw_writers();
  // Nothing is known of the kernels that a resident will meet.
  if (options_.is_for_resident && !graph_.strays.empty())
    refuse_strays(graph_, paths(), graph_.strays, /*is_resident=*/true);
}

void send_walker::visit_pointer(const type_table& type, place pointer, address value) {
  check_array_owner(type, pointer.at);
  if (graph_.pieces[current_].is_guessed && !may_lead_to_data(value)) {
    graph_.has_skipped_bytes = true;
    return;
  }
  const type_table* element = type.held;
  const address_range* lent = find_lent(options_.lent, value);
  piece found;
  if (lent != nullptr && classify(pointer_to(lent->begin)).kind != memory_kind::device) {
    const std::size_t size = lent->end - lent->begin;
    if (element != nullptr && (element->size == 0 || size % element->size != 0))
      element = nullptr;
    found = array_at(lent->begin, element, element != nullptr ? size / element->size : size, pointer);
  } else {
    bring_constant(element, pointer, value);
  }
  found.is_const = type.element_is_const;
  add_raw_pointer(type, pointer.at, value, found.start != 0 ? add(found) : none);
}

void send_walker::add_stray(stray::cause_kind cause, address at, address value, const type_table* type) {
  graph_.strays.push_back({cause, current_, at, value, type});
}

void send_walker::visit_stuck(const type_table& type, place object) {
  add_stray(type.kind == type_kind::erased ? stray::erased_contents : stray::refused_type, object.at, 0,
            &type);
}

void send_walker::visit_view(const type_table& type, place pointer, slot& added, std::size_t count) {
  if (!is_on_stack(added.value) &&
      take_device_pointer(added, type.held, saturating_size(count, type.held->size))) {
    graph_.device_targets.back().is_const = type.element_is_const;
    return;
  }
  if (current_ != 0 ||
      std::ranges::find(options_.unconstructed, added.value) == options_.unconstructed.end()) {
    added.target = add(viewed_at(added.value, type, count, pointer));
    return;
  }
  piece room = array_at(added.value, nullptr, type.held->size, pointer);
  room.align = static_cast<std::uint32_t>(type.held->align);
  room.may_gain_slots = !type.held->is_flat;
  added.target = add(room);
}

void send_walker::visit_function(address at, address value) {
  const address twin = tables_.device_function(value);
  if (twin == 0)
    add_stray(stray::function, at, value, nullptr);
  else
    add_slot(at, twin, slot_kind::constant);
}

vtable_match send_walker::find_vtable(address pointer, address at) const {
  vtable_match match = tables_.host_vtable(pointer);
  if (!match && options_.is_for_resident)
    match = host_vtable_anywhere(pointer);
  if (!match)
    fail(at, "is an object of " + class_name(pointer) +
                 ", which was not compiled for the device. Define the class in a file that kernelc compiles "
                 "into the same program or library as the kernel");
  return match;
}

bool send_walker::follows(const claim& what) {
  // Device memory passes as it is; the pointer's own slot checks it.
  return classify(what.data).kind != memory_kind::device;
}

void send_walker::visit_shared(const type_table& type, place object) {
  const auto [value, control] = load<libstdcxx::shared_pointer>(object.bytes);
  shared_use use{
      .at = object.at, .type = type.held, .pointer = value, .is_weak = type.kind == type_kind::weak};
  bool is_expired = false;
  if (control != 0) {
    const libstdcxx::control_block counts = libstdcxx::read_counts(control);
    is_expired = use.is_weak && counts.uses == 0;
    use.owner = std::ranges::binary_search(options_.whole_control_blocks, control)
                    ? add_whole_control_block(control, object)
                    : add_stand_in(control, counts.uses, counts.weaks, object);
    link(object.at + offsetof(libstdcxx::shared_pointer, control), control, use.owner);
  }
  if (value != 0 && is_expired) {
    add_slot(object.at, 0, slot_kind::constant);
  } else if (value != 0) {
    check_array_owner(type, object.at);
    slot& added = add_slot(object.at, value, slot_kind::link);
    if (!take_device_pointer(added, type.held, 0))
      use.object = type.is_array_owner() ? added.target = add_shared_array(type, object)
                                         : add_shared_object(type, object, added);
  }
  if (use.owner != none)
    graph_.shared_uses.push_back(use);
}

index send_walker::add_whole_control_block(address control, place from) {
  const index added = add_control_block(control, load<address>(pointer_to(control)), from);
  // A slot gives the counts, as it does a stand-in's, so that they can be replaced.
  const libstdcxx::control_block counts = libstdcxx::read_counts(control);
  constexpr std::size_t offset = offsetof(libstdcxx::control_block, uses);
  add_slot(control + offset, load<address>(pointer_to(address_of(&counts) + offset)), slot_kind::constant)
      .holder = added;
  return added;
}

void send_walker::check_array_owner(const type_table& type, address at) const {
  if (type.is_array_owner() && options_.is_for_resident)
    fail(at, array_owner_problem);
}

void send_walker::visit_device_handle(const type_table& type, place object) {
  const auto [value, length] = load<libstdcxx::span>(object.bytes);
  const bool is_resident = type.kind == type_kind::resident;
  if (is_resident && value == 0)
    fail(object.at, "is a resident that has been moved from");
  if (is_resident && options_.is_for_resident)
    fail(object.at, "is a resident, which cannot be a part of another");
  if (value == 0)
    return;
  slot& added =
      add_slot(object.at, value, slot_kind::device, static_cast<index>(graph_.device_targets.size()));
  const std::size_t size = is_resident || type.held == nullptr ? 0 : length * type.held->size;
  if ((size == 0 || count_devices() > 1) && take_device_pointer(added, type.held, size)) {
    graph_.device_targets.back().is_const = is_resident && object.is_const;
    return;
  }
  graph_.device_targets.push_back(
      {.range = {value, value + size}, .holds_pointers = type.held == nullptr || !type.held->is_flat});
}

/// If the slot points to device memory, makes it say so. A `size` of zero stands for the whole allocation.
bool send_walker::take_device_pointer(slot& pointer, const type_table* element, std::size_t size) {
  const pointer_info memory = classify(pointer_to(pointer.value));
  if (memory.kind != memory_kind::device)
    return false;
  if (memory.is_freed)
    paths().fail(pointer.holder, pointer.at, freed_memory_problem);
  link_to_device(pointer, memory, element, size);
  return true;
}

void send_walker::link_to_device(slot& pointer, const pointer_info& memory, const type_table* element,
                                 std::size_t size) {
  if (memory.device != nullptr && memory.device->index != options_.device.index)
    paths().fail(pointer.holder, pointer.at,
                 "is on the device " + memory.device->label() + ", but is used on " +
                     options_.device.label());
  const address base = address_of(memory.base);
  const address_range whole{base, base + memory.size};
  pointer.kind = slot_kind::device;
  pointer.target = static_cast<index>(graph_.device_targets.size());
  graph_.device_targets.push_back(
      {.range = size != 0 ? address_range{pointer.value, pointer.value + size} : whole,
       .allocation = whole,
       .home = static_cast<lasting_memory*>(memory.tag),
       .holds_pointers = element == nullptr || !element->is_flat});
}

void send_walker::resolve_loose_slots() {
  if (!graph_.has_loose_slots)
    return;
  array_ends ends(graph_);
  for (const raw_pointer& raw : graph_.raw_pointers) {
    slot& pointer = graph_.slots[raw.slot];
    if (pointer.kind != slot_kind::loose || (!ends.is_neighbour(raw) && graph_.link_if_inside(pointer)))
      continue;
    const pointer_info memory = classify(pointer_to(pointer.value));
    if (memory.kind == memory_kind::device && !memory.is_freed) {
      link_to_device(pointer, memory, raw.pointee, 0);
      continue;
    }
    pointer.kind = slot_kind::stray;
    graph_.strays.push_back({memory.kind == memory_kind::device ? stray::freed_memory : stray::host_memory,
                             pointer.holder, pointer.at, pointer.value, raw.pointee});
  }
  // What is left are the buckets of hash tables, and empty views.
  for (slot& pointer : graph_.slots)
    if ((pointer.kind == slot_kind::loose || pointer.kind == slot_kind::unused) &&
        !graph_.link_if_inside(pointer) && pointer.kind == slot_kind::loose)
      paths().fail(pointer.holder, pointer.at, "is a container whose links are corrupt");
}

} // namespace kernelc::detail
