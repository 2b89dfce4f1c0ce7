#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Rewrites `a[start + k]`, in a loop over an `int k`, as `(a + start)[k]`.
void splitRowIndices(llvm::Function &F);

} // namespace kernelc
