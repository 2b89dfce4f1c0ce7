// Keeps Hopper's own tile instructions from the kernels in which a thread can fail among them.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

namespace kernelc {

/// Answers `has_warpgroups` with false in each function that could lose a thread between two such questions,
/// and in those that share tiles with it through calls. Returns those functions.
llvm::DenseSet<const llvm::Function *> declineWarpgroups(llvm::Module &M);

} // namespace kernelc
