// The table of C math functions that device code may call.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Intrinsics.h"

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace kernelc {

struct MathFunction {
  /// Of the `double` form.
  llvm::StringLiteral Name;
  /// The result, then the parameters: `F` the floating type, `i` int, `l` long, `p` a pointer, `v` void.
  llvm::StringLiteral Signature;
  /// One with the same meaning and signature, if LLVM has it.
  llvm::Intrinsic::ID Intrinsic = llvm::Intrinsic::not_intrinsic;
};

/// The entry that \p Call computes, as a C function of any precision or as an intrinsic; otherwise null.
const MathFunction *findMathFunction(const llvm::CallBase &Call);

/// Whether both devices provide the C function \p Name. The `long double` functions are not among them.
bool isMathFunction(llvm::StringRef Name);

/// Makes calls of libm pure (device code has no `errno`), and intrinsics where LLVM has them. Runs on x86-64
/// IR before optimisation, which then folds calls on constants.
void canonicalizeMath(llvm::Module &M);

} // namespace kernelc
