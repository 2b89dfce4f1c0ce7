// A parallel algorithm such as `std::sort(kernelc::par, ...)` launches kernels that stand deep in kernelc's
// headers. This ties each of them to the algorithm and to the user's calls of it, where its problems belong.
#pragma once

#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

#include <set>
#include <string>

namespace kernelc {

/// Whether this is an algorithm, a part of one, or in `kernelc::detail::parallel`.
bool implementsAlgorithm(const clang::FunctionDecl &Function);

struct AlgorithmCalls {
  std::set<std::string> Names; ///< Several algorithms may share a kernel.
  llvm::SmallSetVector<clang::SourceLocation, 1> Places;
  bool MayRunOnHost = true; ///< All have a policy of `--stdpar`.
};

struct AlgorithmUses {
  llvm::DenseMap<const clang::FunctionDecl *, AlgorithmCalls> ByKernel;
  /// The calls under `--stdpar` whose iterators are not random-access.
  llvm::SmallVector<clang::SourceLocation, 1> Stepping;
};

/// `Algorithms` holds their definitions, at least one.
AlgorithmUses findAlgorithmUses(llvm::ArrayRef<const clang::FunctionDecl *> Algorithms);

} // namespace kernelc
