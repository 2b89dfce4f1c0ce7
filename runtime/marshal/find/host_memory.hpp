// What the process knows about a host address.
#pragma once

#include "marshal/object_graph.hpp"

namespace kernelc::detail {

/// Whether `location` is on the calling thread's stack. Far cheaper than asking the driver about it.
bool is_on_stack(address location);

/// The size, with its null, of the text at `start` if that lies in a read-only segment of the program or of a
/// library; otherwise zero.
std::size_t literal_size(address start, std::size_t character_size);

/// Whether no object can start where an allocation of this kind ends. glibc puts a header there, and
/// AddressSanitizer a red zone; jemalloc, tcmalloc and mimalloc put the next allocation.
bool is_followed_by_gap(ownership owner);

} // namespace kernelc::detail
