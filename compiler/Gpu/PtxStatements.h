// Turns the statements of IR/InlinePtx.h into LLVM's inline assembly.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

void lowerPtxStatements(llvm::Module &M);

} // namespace kernelc
