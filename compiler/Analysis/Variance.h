#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"

namespace kernelc {

/// What differs between threads that differ in one special register alone, such as `%tid.y`.
struct Variance {
  llvm::Intrinsic::ID Register;
  /// Instructions that each thread has to run for itself. The others have one result for all.
  llvm::DenseSet<const llvm::Value *> Values;
  /// Blocks that the threads may not reach together.
  llvm::DenseSet<const llvm::BasicBlock *> Apart;
  /// Blocks after which the threads may part.
  llvm::DenseSet<const llvm::BasicBlock *> Forks;
  /// Blocks that end in an early return, before any effect, and the successor that goes on. They count as
  /// passed by all threads: if one fails, all can start again, one at a time.
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Guards;
};

Variance findVariance(llvm::Function &Entry, llvm::Intrinsic::ID Register);

bool isBarrier(const llvm::Instruction &I);
bool isIntrinsic(const llvm::Value &V, llvm::Intrinsic::ID Which);

} // namespace kernelc
