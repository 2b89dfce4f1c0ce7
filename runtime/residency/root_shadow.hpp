// The host's copy of a resident's root object, and where that object's pointers lead.
//
// With it a launch can hand a vector's pointers and size to a tuned entry as parameters, and can tell that
// two members do not overlap. It holds only until something may have written the root.
#pragma once

#include "marshal/move/image.hpp"
#include "marshal/object_graph.hpp"

#include <atomic>
#include <vector>

namespace kernelc::detail {

class root_shadow {
public:
  struct root_pointer {
    address at = 0;
    address_range target{};
    bool is_own = false; ///< The target is a part of this resident.
    bool is_in_resident = false;
    bool holds_pointers = false;
    bool is_only_rooted = false; ///< Nothing below the root leads to the target.
  };

  /// A kernel's parameters can hold no more.
  static constexpr std::size_t largest = 4096;

  /// `bytes` are those of the segment of the graph's first piece, as they are on the device.
  void take(const object_graph& graph, const image& layout, std::vector<std::byte> bytes);
  void drop() { is_valid_ = false; }
  /// Whether these are the bytes that it was last given.
  bool had(const std::vector<std::byte>& bytes) const { return bytes == bytes_; }

  /// The root's bytes at `location`, or null if the host does not know them.
  const std::byte* find(address location, std::size_t size) const;
  /// The same, once `find` has accepted the location.
  const std::byte* bytes_at(address location) const { return bytes_.data() + (location - start_); }
  const root_pointer* pointer_at(address location) const;

private:
  address start_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<root_pointer> pointers_;
  std::atomic<bool> is_valid_ = false;
};

} // namespace kernelc::detail
