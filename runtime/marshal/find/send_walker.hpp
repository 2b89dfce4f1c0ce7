// Walks host objects on their way to the device.
//
// Views and shared pointers bring what they refer to, unless that is device memory, which passes as it is. A
// raw pointer has no length, so it brings only a constant of the program: once the pieces are merged, it must
// land in one of them or in device memory, or else it is one of the graph's `strays`. A control block stays
// on the host, and a stand-in with its counts travels instead.
#pragma once

#include "base/heap_interface.hpp"
#include "device/device_state.hpp"
#include "device/memory/allocation.hpp"
#include "marshal/find/host_memory.hpp"
#include "marshal/find/walker.hpp"

#include <span>
#include <vector>

namespace kernelc::detail {

struct send_options {
  const device_state& device;
  /// A resident may hold classes of any module, where a kernel can call only those of its own; but it may not
  /// hold another resident.
  bool is_for_resident = false;
  std::span<const address_range> lent{};    ///< What `raw` has lent, sorted.
  std::span<const address> unconstructed{}; ///< Static variables that hold no object yet.
  /// Control blocks that travel whole, with their objects, so that device code can destroy those. Sorted.
  std::span<const address> whole_control_blocks{};
};

class send_walker final : public walker {
public:
  send_walker(const walk_subject& subject, const send_options& options, object_graph& graph,
              visited_set& visited)
      : walker(subject, nullptr, graph, visited), options_(options) {}

  /// Walks from the roots, merges the pieces, and finds where each raw pointer lands.
  void complete();

private:
  void visit_pointer(const type_table& type, place pointer, address value) override;
  void visit_view(const type_table& type, place pointer, slot& added, std::size_t count) override;
  void visit_function(address at, address value) override;
  void visit_shared(const type_table& type, place object) override;
  void visit_device_handle(const type_table& type, place object) override;
  vtable_match find_vtable(address pointer, address at) const override;
  trait_direction direction_of_trait(address) const override { return trait_to_gpu; }
  bool follows(const claim& what) override;

  void visit_stuck(const type_table& type, place object) override;
  void add_stray(stray::cause_kind cause, address at, address value, const type_table* type);
  index add_whole_control_block(address control, place from);
  bool take_device_pointer(slot& pointer, const type_table* element, std::size_t size);
  void link_to_device(slot& pointer, const pointer_info& memory, const type_table* element, std::size_t size);
  void resolve_loose_slots();
  void check_array_owner(const type_table& type, address at) const;

  // In constants.cpp.
  void bring_constant(const type_table* element, place pointer, address value);

  // In heap_blocks.cpp.
  void bring_heap_blocks();
  void note_described_blocks(index first);
  bool is_described(const heap_block& block, const raw_pointer& raw);
  index add_guessed_array(address_range block, const type_table* element, address pointer, place from);
  index add_shared_array(const type_table& type, place object);

  const send_options options_;
  std::vector<loaded_segment> loaded_; ///< Empty until a raw pointer is met.
};

} // namespace kernelc::detail
