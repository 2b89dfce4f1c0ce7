// <cmath> in device code: one canonical form for both devices, and its implementation on the GPU.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Whether both devices provide the C function \p Name. The `long double` functions are not among them.
bool isMathFunction(llvm::StringRef Name);

/// Makes calls of libm pure (device code has no `errno`), and intrinsics where LLVM has them. Runs on x86-64
/// IR before optimisation, which then folds calls on constants.
void canonicalizeMath(llvm::Module &M);

/// Folds the `long double` calls on constants that LLVM does not, such as <random>'s `logl`. Their arguments
/// become constants only after inlining, so optimise, call this, and optimise again while it returns true.
bool foldLongDoubleMath(llvm::Module &M);

struct MathLibrary {
  std::string Path;
  bool IsLibdevice;
};

/// NVIDIA's libdevice if a toolkit is found, otherwise libclc. `KERNELC_MATH_LIBRARY` overrides the search
/// with a path, `libdevice` or `libclc`.
std::optional<MathLibrary> findMathLibrary();

/// Replaces the math that the NVPTX back end cannot select. \p Library is read only if \p M needs it; what is
/// linked is internal and still to be inlined. \p Arch is 90 for sm_90.
llvm::Error linkMath(llvm::Module &M, const std::optional<MathLibrary> &Library, unsigned Arch);

} // namespace kernelc
