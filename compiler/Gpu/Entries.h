#pragma once

#include "Analysis/AccessAnalysis.h"

namespace kernelc {

/// The entries that a kernel with these accesses gets, in order of preference, without their symbols.
std::vector<format::entry> planEntries(llvm::Function &Body, const KernelAccesses &Accesses,
                                       const KernelFacts &Kernel);

/// The same, and replaces `Body` by a function for each.
std::vector<format::entry> buildEntries(llvm::Function &Body, const KernelAccesses &Accesses,
                                        const KernelFacts &Kernel);

/// What the kernel's entries cannot assume, and why.
std::vector<std::string> explainEntries(const KernelAccesses &Accesses, const KernelFacts &Kernel);

} // namespace kernelc
