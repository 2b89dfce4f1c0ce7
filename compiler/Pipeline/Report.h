#pragma once

#include "Pipeline/Pipeline.h"

#include "llvm/Support/raw_ostream.h"

namespace kernelc {

/// Prints for each kernel how its arguments travel and what it uses; registers too where ptxas is found.
void printReport(const DeviceProgram &Program, llvm::raw_ostream &Out);

} // namespace kernelc
