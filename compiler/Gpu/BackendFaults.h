#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Rewrites the instructions that the NVPTX back end of LLVM 22 translates wrongly. Runs after the optimiser,
/// which would bring them back.
void avoidBackendFaults(llvm::Module &M);

} // namespace kernelc
