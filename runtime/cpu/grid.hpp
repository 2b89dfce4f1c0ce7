// Runs a launch on the host's cores.
#pragma once

#include "device/backend.hpp"

namespace kernelc::detail::cpu {

/// Returns when all blocks have ended. Throws `kernel_error` for a block that could not.
void run_grid(const kernel_launch& work);

} // namespace kernelc::detail::cpu
