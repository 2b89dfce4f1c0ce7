// How the code that a pass adds ends its thread with an error.
#pragma once

#include "IR/IRHelpers.h"

namespace kernelc {

/// The support library defines it. It takes the message as a C string, and does not return.
inline constexpr llvm::StringLiteral FailFunction = "__kernelc_fail";

inline llvm::CallInst *emitFailure(llvm::IRBuilderBase &B, llvm::StringRef Message) {
  return emitCall(B, FailFunction, B.getVoidTy(), B.CreateGlobalString(Message));
}

} // namespace kernelc
