// Lets a block's threads take turns on the CPU device while one of them waits for another through memory.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

inline constexpr llvm::StringLiteral YieldFunction = "__kernelc_cpu_yield";

/// Loops that wait for memory to change. A kernel that has one needs a fiber for each thread.
void yieldWhilePolling(llvm::Module &M, bool IsOptimized);

/// Loops that retry an atomic operation, such as taking a lock. They can wait only for a thread that has
/// yielded, so they are no reason to use fibers.
void yieldWhileRetrying(llvm::Module &M, bool IsOptimized);

} // namespace kernelc
