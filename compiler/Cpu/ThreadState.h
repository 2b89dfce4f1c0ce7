// On the CPU device a thread's indices and its block's shared memory are in a `cpu_thread` (see abi.hpp).
#pragma once

#include "kernelc/detail/abi.hpp"

#include "llvm/IR/IRBuilder.h"

namespace kernelc {

inline llvm::Value *specialAddress(llvm::IRBuilderBase &B, llvm::Value *Thread, llvm::Value *Which) {
  return B.CreateInBoundsGEP(
      B.getInt32Ty(),
      B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Thread, offsetof(detail::cpu_thread, special)), Which);
}

inline llvm::Value *loadSpecial(llvm::IRBuilderBase &B, llvm::Value *Thread, int Which) {
  return B.CreateLoad(B.getInt32Ty(), specialAddress(B, Thread, B.getInt32(Which)));
}

} // namespace kernelc
