#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Keeps `.loc` lines alone of all debug information: with any more, the driver's compiler stops optimising.
void keepOnlyLineDirectives(llvm::Module &M);

} // namespace kernelc
