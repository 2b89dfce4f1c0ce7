#pragma once

#include "Extract/Reachability.h"

namespace kernelc {

/// Cuts the module loose from the host: drops all that is not live, leaves only the kernels' bodies visible,
/// turns variables that the host owns into declarations, and replaces the host's function attributes.
void isolateDeviceCode(llvm::Module &M, const UnitFacts &Facts, const LiveCode &Live);

} // namespace kernelc
