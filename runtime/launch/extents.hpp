// Refuses raw pointers through which a kernel would reach host memory that does not travel.
//
// The walk accepts a raw pointer that lands in, or just past, anything that travels. Two cases are still
// wrong, and only the kernel's use of the pointer shows it:
//
//   - It lands on a single object, and the kernel indexes it. The object is an element of an array that stays
//   behind.
//   - It lands just past an array, and the kernel uses it as a start. It is a stray pointer to the next
//   object.
#pragma once

#include "launch/effects.hpp"

namespace kernelc::detail {

/// Throws a `marshal_error` that names the pointer.
void check_extents(const prepared_kernel& kernel, const object_graph& graph, const effects& uses);

} // namespace kernelc::detail
