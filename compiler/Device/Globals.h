#pragma once

#include "Unit/Unit.h"

namespace kernelc {

/// Gives each kernel a slot in its argument block for every global that it uses, and for the failure record
/// and the heap. A global is never a second copy on the device: it travels like a reference argument. `M` is
/// the unit's IR or a less optimised copy of it; slots that a kernel already has are used again.
void bindGlobals(llvm::Module &M, UnitFacts &Facts, format::needs format::kernel::*Needs);

} // namespace kernelc
