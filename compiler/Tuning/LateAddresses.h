#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Computes the address of a store just before it, where that holds fewer registers meanwhile.
void computeAddressesLate(llvm::Function &F);

} // namespace kernelc
