// Walks what a kernel left of a launch's arguments, to find which storage they own now.
//
// Only owning pointers are followed. Whatever went up as borrowed or shared is still its owner's, even if the
// kernel has pointed the span or the pointer elsewhere, so the caller adds each such piece as a root.
#pragma once

#include "marshal/find/device_walker.hpp"

#include <set>
#include <span>

namespace kernelc::detail {

class return_walker final : public device_walker {
public:
  /// Objects within `image` have a host address already. `strays` are those that went up.
  return_walker(const walk_subject& subject, device_view& view, address_range image,
                std::span<const stray> strays, object_graph& graph, visited_set& visited)
      : device_walker(subject, view, graph, visited), image_(image) {
    for (const stray& sent : strays)
      if (sent.cause == stray::function && format::is_symbol_key(sent.value))
        false_keys_.insert(sent.value);
  }

private:
  void visit_function(address at, address value) override {
    if (!false_keys_.contains(value))
      device_walker::visit_function(at, value);
  }
  /// A stand-in outside the image was taken from a resident, so its object is no root.
  bool brings_shared_object(address stand_in) override { return stand_in != 0 && !image_.contains(stand_in); }
  void visit_device_handle(const type_table&, place) override {}
  address vtable_at_destination(const vtable_match& match) const override { return match.on_host; }
  trait_direction direction_of_trait(address object) const override {
    return image_.contains(object) ? trait_from_gpu : trait_from_gpu_new;
  }

  const address_range image_;
  /// Values of the host's function pointers that only look like the device's, such as -1.
  std::set<address> false_keys_;
};

} // namespace kernelc::detail
