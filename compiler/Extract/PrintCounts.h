#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// On a GPU, has each call of `printf`, `puts` and `putchar` counted in the failure record, a long one as
/// several. The driver drops output without a word when its buffer is full, and the count lets the runtime
/// warn of that.
void countPrints(llvm::Module &M);

} // namespace kernelc
