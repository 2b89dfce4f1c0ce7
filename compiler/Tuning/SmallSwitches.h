#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Where the cases of a switch only compute a little, computes them all and selects the results.
void flattenSmallSwitches(llvm::Function &F);

} // namespace kernelc
