#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Turns `printf`, `puts` and `putchar` into the CUDA driver's `vprintf`. For the GPU only; runs once formats
/// have become constants.
void lowerPrintf(llvm::Module &M);

} // namespace kernelc
