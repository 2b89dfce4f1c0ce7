// Instructions such as `ex2.approx.f32` give other bits when the JIT compiler folds them than when the GPU
// runs them. So whether one is folded must not depend on the variant.
#pragma once

#include <string>
#include <string_view>

namespace kernelc::detail::cuda::ptx {

/// Hides from the JIT compiler each operand of such an instruction that it could find to be a constant in one
/// variant and not in another.
std::string pin_approximations(std::string text);

/// Whether such an instruction has an operand that is plainly a constant, and so will be folded.
bool approximates_constants(std::string_view text);

} // namespace kernelc::detail::cuda::ptx
