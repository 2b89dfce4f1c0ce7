#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Replaces the primitives of abi.hpp, except `__kernelc_global_id`, by NVVM's, and moves shared variables
/// into shared memory.
void lowerGpuPrimitives(llvm::Module &M);

/// Replaces `__kernelc_global_id` in `F`; with 32-bit arithmetic if the grid is known to have under 2^31
/// threads.
void lowerGlobalId(llvm::Function &F, bool FitsInInt);

} // namespace kernelc
