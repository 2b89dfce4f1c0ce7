#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// In each innermost loop, moves loads that every iteration makes ahead of the branches before them.
void startLoadsEarly(llvm::Function &F);

} // namespace kernelc
