#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

format::target describeTarget(const Code &Finished);

/// The module, with those targets that run on the host. Without any it has no kernels, but still the types
/// that residents need. `HostFunctions` gets the names of the functions that their entries index.
format::module describeModule(const Compilation &C, llvm::ArrayRef<Code> Targets,
                              std::vector<std::string> &HostFunctions);

} // namespace kernelc
