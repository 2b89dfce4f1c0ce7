#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// In what the kernels with `CheckedAttribute` reach, makes a thread fail before a misaligned access, and on
/// the CPU device when the threads of a block meet at different barriers. Needs `FailFunction`.
void insertRunTimeChecks(llvm::Module &M);

} // namespace kernelc
