#include "marshal/find/device_walker.hpp"

#include "marshal/libstdcxx.hpp"

namespace kernelc::detail {

void device_walker::visit_view(const type_table& type, place, slot& added, std::size_t) {
  added.kind = slot_kind::loose;
  added.can_write = !type.element_is_const && type.kind != format::type_kind::string_view;
  added.leads_to_data = type.held->is_flat;
  graph_.has_loose_slots = true;
}

void device_walker::visit_function(address at, address value) {
  if (!format::is_symbol_key(value)) // A stray, which has kept its value.
    return;
  address twin = tables_.host_function(value);
  if (twin == 0)
    twin = address_of(find_address(value));
  if (twin == 0)
    fail(at, "points to a function that has no host code");
  add_slot(at, twin, slot_kind::constant);
}

vtable_match device_walker::find_vtable(address pointer, address at) const {
  vtable_match match = tables_.device_vtable(pointer);
  if (!match)
    match = device_vtable_anywhere(pointer);
  if (!match)
    fail(at, "is an object of a class that has no host code, or has been destroyed");
  return match;
}

bool device_walker::follows(const claim& what) {
  return what.is_owned && view_->holds(address_of(what.data), 0);
}

void device_walker::visit_shared(const type_table& type, place object) {
  const auto [value, control] = load<libstdcxx::shared_pointer>(object.bytes);
  shared_use use{
      .at = object.at, .type = type.held, .pointer = value, .is_weak = type.kind == format::type_kind::weak};
  bool is_expired = false;
  bool is_whole = false;
  if (control != 0) {
    const auto block =
        load<libstdcxx::control_block>(read(control, sizeof(libstdcxx::control_block), object.at));
    is_expired = use.is_weak && block.uses == 0;
    is_whole = block.vtable != tables_.host_owner_vtable();
    use.owner = is_whole ? add_control_block(control, block.vtable, object)
                         : add_stand_in(control, block.uses, block.weaks, object);
    link(object.at + offsetof(libstdcxx::shared_pointer, control), control, use.owner);
  }
  const bool brings = !is_whole && !is_expired && brings_shared_object(control);
  if (value != 0 && is_expired) {
    add_slot(object.at, 0, slot_kind::constant);
  } else if (value != 0) {
    slot& added = add_slot(object.at, value, slot_kind::loose);
    if (brings && view_->holds(value, 0))
      use.object = add_shared_object(type, object, added);
  }
  if (use.owner != none)
    graph_.shared_uses.push_back(use);
}

} // namespace kernelc::detail
