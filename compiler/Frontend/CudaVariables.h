// The variables of <kernelc/cuda.hpp> that are declared and never defined.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace clang {
class ASTContext;
class FunctionDecl;
class Sema;
class VarDecl;
} // namespace clang

namespace llvm {
class GlobalVariable;
}

namespace kernelc {

/// Whether the file includes <kernelc/cuda.hpp>.
bool usesCudaSpellings(clang::ASTContext &Ctx);

/// Whether the kernel was declared `__global__`, rather than `[[kernel]]`.
bool isDeclaredGlobal(const clang::FunctionDecl &Kernel);

/// Sema lists what is used but not defined, and in the end complains of whatever no other file could define.
/// This takes `extern __shared__` arrays off that list. It skips the first `Seen` entries, and returns how
/// many there are now.
std::size_t excuseExternShared(clang::Sema &S, std::size_t Seen);

/// Returns whether `Source` is `threadIdx`, one of its kin, or `extern __shared__`. If so, `V` gets a name of
/// the unit's own, and the attribute of Portable/BuiltinVariables.h that applies.
bool markCudaVariable(const clang::VarDecl &Source, llvm::GlobalVariable &V, llvm::StringRef UnitId);

} // namespace kernelc
