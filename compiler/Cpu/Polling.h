// Lets a block's threads take turns on the CPU device while one of them waits for another through memory.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace kernelc {

inline constexpr llvm::StringLiteral YieldFunction = "__kernelc_cpu_yield";

void emitYield(llvm::IRBuilderBase &B);

/// Makes a thread call `YieldFunction` now and then in every loop or recursion in which it could be waiting.
/// Each visible function of `M` is the code of one thread.
void yieldWhilePolling(llvm::Module &M);

} // namespace kernelc
