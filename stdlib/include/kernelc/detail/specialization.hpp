// For benchmarks and tests of kernelc itself.
#pragma once

namespace kernelc::detail {

/// Waits until the variants that launches have asked for so far are compiled.
void wait_for_specialization();

} // namespace kernelc::detail
