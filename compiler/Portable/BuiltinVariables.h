// CUDA has variables where kernelc has primitives: `threadIdx` and its kin, and `extern __shared__` arrays.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// On a variable of three words that stands for three special registers. Its value is the first one's number.
inline constexpr llvm::StringLiteral SpecialAttribute = "kernelc-special";
/// On an array that stands for the block's dynamic shared memory.
inline constexpr llvm::StringLiteral DynamicSharedAttribute = "kernelc-dynamic-shared";

/// Replaces the variables that have those attributes by calls of primitives. Runs before the optimiser, which
/// would take two such arrays to lie apart. All calls must be direct.
void lowerBuiltinVariables(llvm::Module &M);

} // namespace kernelc
