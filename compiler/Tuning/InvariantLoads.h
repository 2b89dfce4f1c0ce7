#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Marks the loads through parameters that are `noalias` and `readonly`, so that they use the read-only
/// cache. The back end finds such loads too, but gives up on long chains of addresses.
void markInvariantLoads(llvm::Function &Entry);

} // namespace kernelc
