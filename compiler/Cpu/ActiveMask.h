// Tells the CPU device which lanes of a warp run a call of `active_mask` together.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Replaces each call by one of the runtime that passes the thread's route. Each visible function of `M` is
/// the code of one thread.
void lowerActiveMask(llvm::Module &M);

} // namespace kernelc
