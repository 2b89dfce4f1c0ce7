#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Fully unrolls the loops that index a small local array, if all its indices then become constants, so that
/// the array can live in registers. Returns whether it unrolled any.
bool unrollOverLocalArrays(llvm::Function &F);

} // namespace kernelc
