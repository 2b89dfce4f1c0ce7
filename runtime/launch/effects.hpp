// What one launch of a kernel does to the memory that its arguments reach. effects.cpp says how that is
// found.
#pragma once

#include "launch/prepared_kernel.hpp"
#include "marshal/object_graph.hpp"

#include <span>
#include <vector>

namespace kernelc::detail {

class resident_state;

/// The compiler assumes that all deep accesses may overlap, so they count as one.
inline constexpr index deep_accessor = none - 1;

/// What the kernel does to one segment of host memory.
struct segment_use {
  index accessor = none; ///< The first access to reach it.
  bool is_read : 1 = false;
  bool is_written : 1 = false;
  bool has_many_accessors : 1 = false;
  bool is_stored_raw : 1 = false; ///< A store goes through a raw pointer to it, even one to const.
  bool is_followed : 1 = false;   ///< The kernel may follow any pointer in it.
  bool is_deeply_read : 1 = false;
  bool is_deeply_written : 1 = false;
  bool keeps_order : 1 = false; ///< Its address is compared with that of another part of the same host array.
};

/// Device memory that a pointer may lead to. Without a range, that is all of `resident`; without either,
/// anything.
struct device_region {
  address_range range{};
  resident_state* resident = nullptr;
  bool holds_pointers = false;
  bool is_in_resident = false; ///< Also when it is not known which.
  bool is_only_rooted = false; ///< Only its resident's root points here.

  bool is_vague() const { return range.end == 0; }
};

struct device_use {
  device_region region;
  index accessor = none;
  bool writes = false;
  bool stores = false;            ///< The write is certain to go there, whatever is const.
  bool starts_below_root = false; ///< Of a deep use of a resident.

  bool overlaps(const device_use& other) const;
};

class effects {
public:
  /// Where an access points.
  struct place {
    enum { nowhere, host, device, unknown } where = nowhere;
    address value = 0;
    const slot* pointer = nullptr; ///< Null unless the pointer lies in host memory.
    index segment = none;
    device_region region{};
  };

  void analyse(const prepared_kernel& kernel, const object_graph& graph);

  /// One for each access.
  std::span<const place> places() const { return places_; }
  const segment_use& use_of(index segment) const { return segment_uses_[segment]; }
  std::span<const device_use> device_uses() const { return device_uses_; }
  /// Whether a store goes straight to the piece, const or not.
  bool is_stored_to(index piece) const;
  bool writes_host_memory() const { return writes_host_memory_; }
  /// Whether a pointer into the image may end up in device memory.
  bool may_leak_image() const { return may_leak_image_; }

  /// Whether memory that one access writes can be reached through another.
  bool has_overlap() const;
  /// Whether the access's pointer will be a multiple of 16 on the device.
  bool is_aligned(index access) const;
  /// Whether the host knows the bytes of an input.
  bool can_read(const format::input& input) const;

private:
  place locate(const format::access& access) const;
  place locate_in_host(const format::access& access, const place& parent) const;
  device_region region_of(const slot& pointer, bool may_step_back) const;
  void find_uses(bool writes_escaped);
  bool lies_over_pointers(const place& found) const;
  void distrust_const();
  bool may_lose_track() const;
  void apply(index position, bool writes_escaped);
  void touch(segment_use& use, index accessor, bool writes);
  void spread(index start, bool writes);
  void use_device_deeply(const device_region& region, bool writes);
  void find_ordered_segments();

  const prepared_kernel* kernel_ = nullptr;
  const object_graph* graph_ = nullptr;
  std::vector<place> places_;
  std::vector<segment_use> segment_uses_;
  std::vector<index> stored_pieces_; ///< Sorted.
  std::vector<device_use> device_uses_;
  std::size_t direct_use_count_ = 0;  ///< The direct uses come first.
  std::size_t checked_use_count_ = 0; ///< Those after these are allowed for by every entry.
  std::vector<index> pending_;
  bool writes_host_memory_ = false;
  bool may_leak_image_ = false;
};

} // namespace kernelc::detail
