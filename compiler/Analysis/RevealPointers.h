#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Rewrites what needlessly hides where a pointer came from: annotations, and pointers that are loaded as
/// integers.
void revealPointers(llvm::Function &F);

} // namespace kernelc
