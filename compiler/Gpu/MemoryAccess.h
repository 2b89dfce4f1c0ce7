#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Replaces the primitives of <kernelc/memory_access.hpp> by what the GPU of this number has for them. Zero
/// stands for the emulated one, which has only plain accesses.
void lowerMemoryAccess(llvm::Module &M, unsigned Architecture);

} // namespace kernelc
