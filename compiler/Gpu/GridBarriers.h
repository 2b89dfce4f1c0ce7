#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Gives the entries of one kernel, which need a cooperative launch, the code of `sync_grid`.
void lowerGridBarriers(llvm::ArrayRef<llvm::Function *> Entries);

} // namespace kernelc
