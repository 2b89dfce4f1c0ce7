// Joins element-wise operations into chains, and translates each chain into a program. An operation that
// joins no other is a chain of one, so fusing cannot change what is computed.
#pragma once

#include "program.hpp"
#include "schedule.hpp"

#include <functional>

namespace kernelc::detail {

/// Sets each step's `runs_at` and `chain`.
void fuse(plan_schedule& plan, const std::vector<plans::value>& outputs);

/// Whether the node is a `fill`, which a program holds as a number instead of reading it.
bool is_number(const plan_node& node);

/// The program of a chain, on the current device.
element_program translate_chain(const std::vector<const plan_node*>& chain,
                                const std::function<const void*(const plan_node&)>& address_of);

} // namespace kernelc::detail
