#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Rewrites what in `F` relies on the host's process: nothing unwinds on the device, a throw or a trap is a
/// failure that ends the thread, and nothing runs at exit.
void removeUnwinding(llvm::Function &F);

} // namespace kernelc
