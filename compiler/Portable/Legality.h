// Finds what a GPU cannot do in the code that is left after simplification.
#pragma once

#include "Unit/Unit.h"

namespace kernelc {

struct Illegal {
  std::vector<Diagnostic> Errors;
  std::vector<Diagnostic> Undefined; ///< Errors unless another file defines the symbol.
};

Illegal findIllegal(llvm::Module &M, const UnitFacts &Facts, llvm::ArrayRef<KernelFacts> Kernels);

/// Whether the unoptimised `F` itself, not counting its callees, is sure to fail the check.
bool isPlainlyUnsupported(llvm::Function &F);

/// Whether a mangled name is in one of the C++ library's namespaces.
bool isLibrarySymbol(llvm::StringRef Symbol);

} // namespace kernelc
