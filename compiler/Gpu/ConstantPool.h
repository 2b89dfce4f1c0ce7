#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Has `double` arithmetic read the constants that fit in no instruction from a table in constant memory.
void poolWideConstants(llvm::Module &M);

} // namespace kernelc
