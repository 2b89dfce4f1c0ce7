// The host memory that `raw` has lent to this thread's next launch.
#pragma once

#include "marshal/object_graph.hpp"

#include <vector>

namespace kernelc::detail {

/// Ends the loans, and leaves them in `ranges`, sorted and with overlapping ones joined.
void take_loans(std::vector<address_range>& ranges) noexcept;

} // namespace kernelc::detail
