#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

/// The module for a finished compilation. Without `Targets` it has no kernels, but still the types that
/// residents need. `HostFunctions` gets the names of the functions that the CPU device's entries index.
format::module describeModule(const Compilation &C, llvm::ArrayRef<Code> Targets,
                              std::vector<std::string> &HostFunctions);

} // namespace kernelc
