#pragma once

#include "llvm/IR/Instructions.h"

namespace kernelc {

/// Replaces a call of `__cxa_thread_atexit` by a marked call of the destructor, which `lowerThreadLocals`
/// moves to the end of the thread. Returns whether it did, so that `Registration` is dead.
bool markThreadExitCall(llvm::CallInst &Registration);

/// Turns each `thread_local` variable that the module defines into a local of the kernels that use it. All
/// calls must be direct.
void lowerThreadLocals(llvm::Module &M);

} // namespace kernelc
