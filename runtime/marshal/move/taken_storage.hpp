// Host storage that a resident took over during a launch, and that has been copied out of the launch's image.
#pragma once

#include "marshal/object_graph.hpp"

#include <algorithm>
#include <span>

namespace kernelc::detail {

struct taken_storage {
  address start = 0; ///< In the image.
  std::size_t size = 0;
  address new_start = 0;

  address to_new(address location) const { return new_start + (location - start); }
};

/// The one that holds `location` or else ends there, or null. `taken` is sorted by `start`.
inline const taken_storage* find_taken(std::span<const taken_storage> taken, address location) {
  const auto after = std::ranges::upper_bound(taken, location, {}, &taken_storage::start);
  return after != taken.begin() && location - after[-1].start <= after[-1].size ? &after[-1] : nullptr;
}

} // namespace kernelc::detail
