// Libraries report a failure with whatever the host has: a stream, a backtrace, a log. A thread that gets
// there is going to fail anyway, so that need not stop a build.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace kernelc {

class FailurePaths {
public:
  /// Removes unwinding from `F`. Where `F` is sure to fail, makes it fail as soon as it needs a part of the
  /// host's libraries that the device lacks. Does both once, and to `F`'s callees too.
  void prepare(llvm::Function &F);

private:
  llvm::Function *preparedCallee(llvm::Instruction &I);
  bool stops(llvm::BasicBlock &Block);
  bool reachesHostLibrary(llvm::Function &Root);
  llvm::Function &failingCopyOf(llvm::Function &F);
  void cut(llvm::BasicBlock &Block);

  llvm::DenseSet<const llvm::Function *> Prepared;
  llvm::DenseSet<const llvm::Function *> NeverReturning;
  llvm::DenseSet<const llvm::Function *> WithoutHostLibrary;
  llvm::DenseMap<const llvm::Function *, llvm::Function *> FailingCopies;
};

} // namespace kernelc
