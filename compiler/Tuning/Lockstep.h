#pragma once

#include "Analysis/Variance.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

namespace kernelc {

/// How many of the kernel's threads one real thread can run.
constexpr unsigned MaxLockstepThreads = 8;

/// The values of the register that one real thread stands for: `First`, `First + Step` and so on.
struct ThreadGroup {
  llvm::Value *First;
  llvm::Value *Step;
  llvm::Value *Count; ///< At least one. The group must be full if there are barriers.
};

/// Whether the entry is free of what depends on real threads: warp operations, waiting, a stack, and calls.
llvm::Error checkLockstep(const llvm::Function &Entry);

/// Makes each thread of the entry run a group of `Threads` of the kernel's. `Choose` emits the code that
/// finds them. No barrier may be in a block that they reach apart.
void runInLockstep(llvm::Function &Entry, Variance Differences, unsigned Threads,
                   llvm::function_ref<ThreadGroup(llvm::IRBuilderBase &)> Choose);

} // namespace kernelc
