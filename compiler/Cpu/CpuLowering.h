#pragma once

#include "Unit/Unit.h"

namespace kernelc {

/// Turns the common code of the kernels into x86-64 code for the CPU device, and fills in what each needs
/// there. Each kernel's `cpu_entry` takes the name of its body.
void lowerForCpu(llvm::Module &M, UnitFacts &Facts, const llvm::Triple &Host);

/// Whether the CPU device gets code that a debugger can follow, rather than optimised code.
inline bool wantsDebuggableCode(const BuildFacts &Build) { return Build.HasDebugInfo && !Build.IsOptimized; }

} // namespace kernelc
