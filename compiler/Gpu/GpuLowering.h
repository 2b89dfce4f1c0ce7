#pragma once

#include "Support/Options.h"
#include "Unit/Unit.h"

#include "llvm/Target/TargetMachine.h"

namespace kernelc {

/// Turns the common code of the kernels into optimised NVPTX entries, and describes those in each kernel's
/// record.
llvm::Error lowerForGpu(llvm::Module &M, UnitFacts &Facts, llvm::TargetMachine &Machine,
                        const Architecture &Oldest);

} // namespace kernelc
