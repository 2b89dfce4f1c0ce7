#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Unrolls the innermost loops of `F` that load, so that a thread has many loads in flight.
/// Returns a line for each innermost loop that it leaves, which says why.
llvm::SmallVector<std::string> unrollLoadingLoops(llvm::Function &F);

} // namespace kernelc
