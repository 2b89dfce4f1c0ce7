#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Gives a small loop a copy for each value of a condition that is the same in every iteration. Returns
/// whether it did.
bool hoistInvariantBranches(llvm::Function &F);

} // namespace kernelc
