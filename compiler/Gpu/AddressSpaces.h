#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace kernelc {

/// Replaces `llvm.ptrmask` by arithmetic. Clang makes it for `__builtin_align_up` and for `va_arg` of an
/// aligned type. LLVM 22's inference of address spaces, which the back end runs too, turns it into broken IR.
void replacePointerMasks(llvm::Function &F);

/// Turns generic accesses into those of global or shared memory, where the pointer's origin shows which.
void inferAddressSpaces(llvm::Module &M, llvm::TargetMachine &Machine);

} // namespace kernelc
