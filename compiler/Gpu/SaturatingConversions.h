#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// A GPU's conversions to integers saturate by themselves, but LLVM puts three tests around a saturating one.
/// This makes it a plain one. A NaN then gives what the instruction makes of it, as under nvcc.
void dropSaturationTests(llvm::Function &F);

} // namespace kernelc
