#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Folds the `long double` calls on constants that LLVM does not, such as <random>'s `logl`. Their arguments
/// become constants only after inlining, so optimise, call this, and optimise again while it returns true.
bool foldLongDoubleMath(llvm::Module &M);

} // namespace kernelc
