// Walks a resident on its way to the host. The copy must stand alone, so views and shared pointers bring what
// they refer to, if that is a part of some resident. A view of a buffer stays one.
#pragma once

#include "marshal/find/device_walker.hpp"

namespace kernelc::detail {

class copy_walker final : public device_walker {
public:
  copy_walker(const walk_subject& subject, device_view& view, object_graph& graph, visited_set& visited)
      : device_walker(subject, view, graph, visited) {}

private:
  bool brings_shared_object(address) override { return true; }
  void visit_pointer(const type_table& type, place pointer, address value) override {
    if (type.is_array_owner())
      fail(pointer.at, array_owner_problem);
    walker::visit_pointer(type, pointer, value);
  }
  void visit_view(const type_table& type, place pointer, slot& added, std::size_t count) override {
    if (view_->holds(added.value, 0))
      added.target = add(viewed_at(added.value, type, count, pointer));
    else
      device_walker::visit_view(type, pointer, added, count);
  }
  void visit_device_handle(const type_table&, place object) override {
    if (load<address>(object.bytes) != 0)
      fail(object.at, "is a buffer, which cannot be copied");
  }
  address vtable_at_destination(const vtable_match& match) const override { return match.on_host; }
  bool follows(const claim& what) override { return view_->holds(address_of(what.data), 0); }
};

} // namespace kernelc::detail
