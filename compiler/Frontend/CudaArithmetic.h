#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Gives conversions and shifts that C++ leaves undefined the results that they have under nvcc. `M` must
/// have been generated with saturating conversions.
void defineArithmeticAsCuda(llvm::Module &M);

} // namespace kernelc
