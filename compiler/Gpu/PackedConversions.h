#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Where two floats are rounded to 16 bits and joined into one word, as for a tensor core, makes that one
/// conversion of a pair. From sm_80 on it is a single instruction.
void packConversions(llvm::Function &F);

} // namespace kernelc
