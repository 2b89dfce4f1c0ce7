#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Records the strictest alignment that any `dynamic_shared<T>()` in the module asks for. All such calls give
/// the same address, so it holds for each. Runs before the optimiser, which may drop the headers' statement
/// of it.
void alignDynamicShared(llvm::Module &M);

/// What `alignDynamicShared` recorded, and at least 16 bytes, which allows wide accesses.
llvm::Align dynamicSharedAlignment(const llvm::Module &M);

} // namespace kernelc
