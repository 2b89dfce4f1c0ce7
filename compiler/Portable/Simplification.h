#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace kernelc {

/// Inlines and folds until nothing more comes of it, so that only code that a kernel really needs is checked.
void simplify(llvm::Module &M, llvm::TargetMachine &Machine);

} // namespace kernelc
