#pragma once

#include "launch/effects.hpp"

namespace kernelc::detail {

/// Throws a `marshal_error` that lists those of the graph's strays that the kernel may use.
void check_strays(const prepared_kernel& kernel, const object_graph& graph, const effects& uses);

} // namespace kernelc::detail
