// What the process knows about a host address.
#pragma once

#include "marshal/object_graph.hpp"

namespace kernelc::detail {

/// Whether `location` is on the calling thread's stack. Far cheaper than asking the driver about it.
bool is_on_stack(address location);

/// A part of the program or of a library, as it lies in memory.
struct loaded_segment {
  address_range range;
  bool is_constant_data = false; ///< Nothing can write it.
};

/// Sorted by address.
std::vector<loaded_segment> find_loaded_segments();

/// The text around `location`, from just after a null to just after the next, within `bounds`.
address_range find_text_around(address location, std::size_t character_size, address_range bounds);

/// Whether no object can start where an allocation of this kind ends. glibc puts a header there, and
/// AddressSanitizer a red zone; jemalloc, tcmalloc and mimalloc put the next allocation.
bool is_followed_by_gap(ownership owner);

} // namespace kernelc::detail
