// For benchmarks and tests of kernelc itself.
#pragma once

#include <cstdint>

namespace kernelc::detail {

/// Waits until the variants that launches have asked for so far are compiled.
void wait_for_specialization();
/// How many launches so far were of a kernel whose tuning had begun and not settled.
std::uint64_t launches_while_tuning() noexcept;

} // namespace kernelc::detail
