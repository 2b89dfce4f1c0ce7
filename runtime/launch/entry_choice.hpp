// The one place that decides through which of a kernel's entries a launch runs.
//
// It takes two steps, because a launch memo keeps the result of the first: `entries_for_arguments` looks at
// the arguments alone, and `choose_entry` at the grid and the block.
#pragma once

#include "launch/effects.hpp"
#include "launch/prepared_kernel.hpp"

#include <kernelc/config.hpp>

#include <bitset>

namespace kernelc::detail {

/// By position in `format::compiled_kernel::entries`.
using entry_set = std::bitset<format::max_entries>;

/// The entries whose assumptions about the arguments hold. The general one always does.
entry_set entries_for_arguments(const prepared_kernel& kernel, const effects& uses);

/// The first of `allowed` that is right for the grid and the block, and is likely to pay there.
const format::entry& choose_entry(const prepared_kernel& kernel, entry_set allowed, const config& asked,
                                  backend& device);

} // namespace kernelc::detail
