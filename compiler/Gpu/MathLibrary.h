// The implementation of <cmath> on the GPU.
#pragma once

#include "Support/MathSearch.h"

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Replaces the math that the NVPTX back end cannot select. \p Library is read only if \p M needs it; what is
/// linked is internal and still to be inlined. \p Arch is 90 for sm_90.
llvm::Error linkMath(llvm::Module &M, const std::optional<MathLibrary> &Library, unsigned Arch);

} // namespace kernelc
