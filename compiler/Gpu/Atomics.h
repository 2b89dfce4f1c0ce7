#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Makes the order and scope of each atomic operation explicit for the NVPTX back end, and keeps those on a
/// thread's own memory, where PTX has none, from faulting. Adding floats keeps denormals. Runs last, when
/// addresses are best known.
void lowerAtomics(llvm::Module &M);

} // namespace kernelc
