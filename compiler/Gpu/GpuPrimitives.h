#pragma once

#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"

namespace kernelc {

/// NVVM's intrinsic for each `special_register`.
llvm::ArrayRef<llvm::Intrinsic::ID> specialRegisters();

/// Replaces the primitives, except `global_id`, by NVVM's, and moves shared variables into shared memory. For
/// an emulated GPU it replaces only those that tuning has to recognise, and leaves the rest to the CPU
/// device.
void lowerGpuPrimitives(llvm::Module &M, bool IsEmulated);

/// Replaces `__kernelc_global_id` in `F`; with 32-bit arithmetic if the grid is known to have under 2^31
/// threads.
void lowerGlobalId(llvm::Function &F, bool FitsInInt);

} // namespace kernelc
