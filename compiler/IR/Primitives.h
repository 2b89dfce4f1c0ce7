// The primitives of abi.hpp while code is still common to both devices: declarations that each device's
// lowering replaces.
#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

inline constexpr llvm::StringLiteral FailureVariable = "__kernelc_failure";
inline constexpr llvm::StringLiteral HeapVariable = "__kernelc_heap";
inline constexpr llvm::StringLiteral KernelNameVariable = "__kernelc_kernel_name";

bool isPrimitive(const llvm::Function &F);

/// Whether the threads of a block or warp meet at a call of `F`.
bool isMeetingPoint(const llvm::Function &F);

/// Tells the optimiser what a call of `F` can do, if `F` is a primitive.
void describePrimitive(llvm::Function &F);

} // namespace kernelc
