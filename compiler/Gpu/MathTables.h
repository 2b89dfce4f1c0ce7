#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Makes loads from libclc's tables read copies in global memory. Constant memory serves the threads of a
/// warp in turn when their indices differ, and those come from each thread's own argument.
void moveTablesToGlobalMemory(llvm::Module &M);

} // namespace kernelc
