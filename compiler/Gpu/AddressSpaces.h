#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace kernelc {

/// Turns generic accesses into those of global or shared memory, where the pointer's origin shows which.
void inferAddressSpaces(llvm::Module &M, llvm::TargetMachine &Machine);

} // namespace kernelc
