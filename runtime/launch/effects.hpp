// Lays what the compiler knows of a kernel's accesses over one launch's arguments. That shows which entry is
// right, and which segments must go up and come back.
#pragma once

#include "launch/kernel_plan.hpp"
#include "marshal/image.hpp"
#include "marshal/object_graph.hpp"

#include <span>
#include <utility>
#include <vector>

namespace kernelc::detail {

class effects {
public:
  void analyse(const kernel_plan& plan, object_graph& graph);

  /// Whether memory that one access writes can be reached through another.
  bool has_overlap() const;
  /// Whether the access's pointer will be a multiple of 16 on the device.
  bool is_aligned(index access) const;
  /// Whether the host knows the bytes of an input.
  bool can_read(const format::input& input) const { return input_bytes(input) != nullptr; }

  /// Decides which segments go up and come back when `entry` runs. `outputs` are the ranges whose present
  /// contents the caller does not need.
  void choose_directions(const format::entry& entry, std::span<const address_range> outputs);

  /// Whether a pointer into the image may end up in device memory.
  bool may_leak_image() const { return may_leak_image_; }
  /// All that the kernel can reach.
  std::span<resident_state* const> residents() const { return residents_; }
  /// Those in which it may write a part that holds pointers.
  std::span<resident_state* const> rewired_residents() const { return rewired_residents_; }

  /// Writes the entry's inputs, each at its position.
  void pack_inputs(const format::entry& entry, const std::byte* staging, std::byte* parameters) const;
  /// The segment and the address of an input that lies on the host.
  std::pair<index, address> host_source(const format::input& input) const {
    return {places_[input.source].segment, places_[input.source].value + input.offset};
  }
  /// To be called once the inputs are packed and the kernel is certain to be enqueued.
  void note_resident_writes() const;

private:
  /// Where an access points.
  struct place {
    enum { nowhere, host, device, unknown } where = nowhere;
    address value = 0;
    const slot* pointer = nullptr; ///< Null for the argument block.
    index segment = none;
    /// For `unknown`, only a closed resident within which it must lie.
    device_target target{};
  };

  /// A use of device memory. One with no range reaches all of its resident, or without one, anything.
  struct device_use {
    device_target target;
    index accessor;
    bool writes;
    bool starts_below_root = false; ///< Of a deep use of a resident.

    bool overlaps(const device_use& other) const;
  };

  bool keeps_pointers(const resident_state& resident) const;
  place locate(const format::access& access) const;
  place locate_in_host(const place& parent, address at) const;
  void apply(index position);
  void touch(segment& one, index accessor, bool writes);
  void spread(index start, bool writes);
  void use_device(const device_target& target, index accessor, bool writes);
  void use_device_deeply(const device_target& target, bool writes);
  const std::byte* input_bytes(const format::input& input) const;
  void choose_directions(segment& one, std::span<const address_range> outputs);

  const kernel_plan* plan_ = nullptr;
  object_graph* graph_ = nullptr;
  std::vector<place> places_;
  std::vector<device_use> device_uses_;
  std::size_t direct_use_count_ = 0;
  std::vector<index> pending_;
  std::vector<resident_state*> residents_;
  std::vector<resident_state*> written_residents_;
  std::vector<resident_state*> rewired_residents_;
  bool may_leak_image_ = false;
};

} // namespace kernelc::detail
