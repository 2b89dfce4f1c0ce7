// Walks an object that stays on the device, to find what it owns after a kernel has changed it. Views and raw
// pointers are left loose, since what they refer to may be another object's, or gone.
#pragma once

#include "marshal/find/device_walker.hpp"
#include "marshal/libstdcxx.hpp"

#include <functional>
#include <optional>
#include <utility>

namespace kernelc::detail {

/// An object that a stand-in owns. Its shared pointers may point to any part of it, or elsewhere.
struct shared_object {
  address start = 0;
  const type_table* type = nullptr;
  bool is_const = false;
};

class owner_walker : public device_walker {
public:
  /// Gives what a stand-in owns, if that is known.
  using object_finder = std::function<std::optional<shared_object>(address stand_in)>;

  /// Nothing is known of the stand-ins within `image`, whose objects are found through their pointers.
  owner_walker(const walk_subject& subject, device_view& view, address_range image, object_finder find_object,
               object_graph& graph, visited_set& visited)
      : device_walker(subject, view, graph, visited), image_(image), find_object_(std::move(find_object)) {}
  virtual ~owner_walker() = default;

private:
  bool brings_shared_object(address stand_in) override {
    if (image_.contains(stand_in))
      return true;
    if (const std::optional<shared_object> owned = stand_in != 0 ? find_object_(stand_in) : std::nullopt) {
      piece found = array_at(owned->start, owned->type, 1, {graph_.slots.back().at, nullptr, false});
      found.owner = ownership::shared;
      found.is_const = owned->is_const;
      add(found);
    }
    return false;
  }
  void visit_function(address, address) override {}
  void visit_device_handle(const type_table& type, place object) override {
    const auto [value, length] = load<libstdcxx::span>(object.bytes);
    if (value == 0)
      return;
    if (type.kind == format::type_kind::resident)
      fail(object.at, "is a resident, which cannot be a part of another");
    add_slot(object.at, value, slot_kind::device, static_cast<index>(graph_.device_targets.size()));
    graph_.device_targets.push_back(
        {.range = {value, value + (type.held != nullptr ? length * type.held->size : 0)},
         .holds_pointers = type.held == nullptr || !type.held->is_flat});
  }

  const address_range image_;
  const object_finder find_object_;
};

} // namespace kernelc::detail
