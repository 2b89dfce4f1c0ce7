#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Makes each block of an entry without loops, calls or barriers able to do the work of several, which keeps
/// more loads in flight. The entry's last parameter is the grid's extent along x as the kernel sees it.
/// Returns how many blocks one can stand for: one if there was nothing to gain.
unsigned coarsenBlocks(llvm::Function &Entry);

} // namespace kernelc
