#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Fuses the multiplications and additions that may be fused, and forbids any later fusing. Every entry and
/// specialisation made from `F` then rounds alike.
void fixContraction(llvm::Function &F);

} // namespace kernelc
