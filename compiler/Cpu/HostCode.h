#pragma once

#include "Unit/Unit.h"

namespace kernelc {

/// Gives the CPU device's functions the names and attributes with which they can be compiled along with the
/// host's code. `IsDebuggable` says that no pass has removed their dead code.
void prepareForHost(llvm::Module &M, const BuildFacts &Build, bool IsDebuggable);

} // namespace kernelc
