#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

enum class Printed : std::uint8_t { Ir, Ptx, Accesses, Entries, Variance, CountedLoops };

/// Writes the code, or what a pass or an analysis says of each kernel.
void print(Printed What, const Compilation &C, Code &K, llvm::raw_ostream &Out);

} // namespace kernelc
