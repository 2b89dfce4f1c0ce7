// Keeps a block's threads in step on the CPU device where they share data through `volatile` alone.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// In the kernels that use shared memory, lets the other threads catch up before each volatile access. Each
/// visible function of `M` is the code of one thread.
void stepAtVolatileAccesses(llvm::Module &M);

} // namespace kernelc
