#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Lets the optimiser replace `for (; x; x &= x - 1) ++count;` by one instruction.
void countBitLoops(llvm::Function &F);

} // namespace kernelc
