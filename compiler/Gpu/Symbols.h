#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Gives internal functions and variables names that are valid in PTX, and that no kernel is likely to want.
void renameLocalSymbols(llvm::Module &M);

} // namespace kernelc
