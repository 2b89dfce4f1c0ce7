#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// LLVM turns `a - 1 / x` into `a + -1 / x`, which for a float takes a whole division. This turns it back.
void restoreReciprocals(llvm::Function &F);

} // namespace kernelc
