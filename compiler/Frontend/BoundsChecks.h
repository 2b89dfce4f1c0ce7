// Under `--check`, the device's copy of a container's `operator[]` compares its index with `size()` first.
#pragma once

namespace clang {
class CXXMethodDecl;
} // namespace clang

namespace llvm {
class Function;
} // namespace llvm

namespace kernelc {

/// The `size()` that bounds this `operator[]`, if `--check` covers its class.
clang::CXXMethodDecl *findBound(const clang::CXXMethodDecl &Subscript);

/// Makes `Subscript`'s code fail when its index is not below `Size`'s result.
void insertBoundsCheck(const clang::CXXMethodDecl &Subscript, llvm::Function &F, llvm::Function &Size);

} // namespace kernelc
