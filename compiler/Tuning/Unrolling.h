#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Unrolls the innermost loops of `F` that load, so that a thread has many loads in flight.
void unrollLoadingLoops(llvm::Function &F);

} // namespace kernelc
