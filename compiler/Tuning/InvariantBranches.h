#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Gives a small loop a copy for each way of a branch that goes the same way in every iteration. Returns
/// whether it did.
bool hoistInvariantBranches(llvm::Function &F);

} // namespace kernelc
