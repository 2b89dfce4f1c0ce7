#pragma once

#include "Unit/Unit.h"

namespace kernelc {

/// Gives the CPU device's functions the names and attributes with which they can be compiled along with the
/// host's code. `IsDebuggable` says that no pass has removed their dead code.
void prepareForHost(llvm::Module &M, const BuildFacts &Build, bool IsDebuggable);

/// Works around a fault of LLVM 22's fast instruction selector, which compiles the code of a build without
/// `-O`. It looks through every bitcast on the way to an address, and so would take a floating-point register
/// for the base. This freezes the results of such bitcasts, and must come after all optimisation.
void shieldAddressBitcasts(llvm::Function &F);

} // namespace kernelc
