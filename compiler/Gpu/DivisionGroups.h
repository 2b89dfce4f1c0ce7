#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// In loops, lets neighbouring divisions and square roots of floats share one branch to their slow paths.
void groupDivisions(llvm::Function &F);

} // namespace kernelc
