#pragma once

#include "Analysis/AccessAnalysis.h"

namespace kernelc {

/// Replaces a kernel's body by its PTX entries, and describes them in `Kernel.Record`.
void buildEntries(llvm::Function &Body, const KernelAccesses &Accesses, KernelFacts &Kernel);

} // namespace kernelc
