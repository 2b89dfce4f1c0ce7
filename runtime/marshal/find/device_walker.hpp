// What the walks of device memory have in common. They read through a `device_view`, and meet vtable pointers
// in the device's form, and two kinds of control block: stand-ins, and whole ones, which own their objects as
// their own tables say. Device code makes whole ones, and a resident may bring some.
#pragma once

#include "marshal/find/walker.hpp"

namespace kernelc::detail {

class device_walker : public walker {
protected:
  device_walker(const walk_subject& subject, device_view& view, object_graph& graph, visited_set& visited)
      : walker(subject, &view, graph, visited) {}
  ~device_walker() = default;

  /// Whether a shared pointer brings what it points to. `stand_in` is zero if it has no control block.
  virtual bool brings_shared_object(address stand_in) = 0;

  /// Leaves the slot loose: what it refers to is found through its owner.
  void visit_view(const type_table& type, place pointer, slot& added, std::size_t count) override;
  /// Gives the slot the host's address of the function.
  void visit_function(address at, address value) override;
  void visit_shared(const type_table& type, place object) override;
  vtable_match find_vtable(address pointer, address at) const override;
  trait_direction direction_of_trait(address) const override { return trait_from_gpu_new; }
  /// Follows what the trait owns.
  bool follows(const claim& what) override;
};

} // namespace kernelc::detail
