#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Replaces the sine and the cosine of one angle by `llvm.sincos`, where one of them always comes before the
/// other. Those that may be approximated are left alone.
void pairSinesWithCosines(llvm::Function &F);

} // namespace kernelc
