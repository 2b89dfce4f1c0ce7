// Finds what a GPU cannot do in the code that is left after simplification.
#pragma once

#include "Unit/Unit.h"

namespace kernelc {

/// The front end puts this on a function that Clang calls though no source declares it, such as `__mulxc3`.
/// No other file of the program can be expected to define it.
inline constexpr llvm::StringLiteral ImplicitAttribute = "kernelc-implicit";

struct Illegal {
  std::vector<Diagnostic> Errors;
  std::vector<Diagnostic> Undefined; ///< Errors unless another file defines the symbol.
};

Illegal findIllegal(llvm::Module &M, const UnitFacts &Facts, llvm::ArrayRef<KernelFacts> Kernels);

/// Whether the symbol belongs to the streams of C or C++, or to a class that only they use.
bool involvesStreamOrFile(llvm::StringRef Symbol);

/// Whether a system header declares the symbol, and the device has no definition of it.
bool isLibraryWithoutSource(const llvm::GlobalValue &Symbol);

/// Whether the unoptimised `F` itself, not counting its callees, is sure to fail the check.
bool isPlainlyUnsupported(llvm::Function &F, const UnitFacts &Facts);

} // namespace kernelc
