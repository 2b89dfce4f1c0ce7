#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Addresses each load or store from an earlier one that is a constant number of bytes away.
void shareNeighbourAddresses(llvm::Function &F);

} // namespace kernelc
