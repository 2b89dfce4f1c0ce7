#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace kernelc {

/// What a kernel's code, with all that it calls, is made of.
struct CodeTraits {
  bool IsStraight = true;  ///< No loops, calls or atomics.
  bool NeedsStack = false; ///< Recursion, or an array of run-time size.
  bool Cooperates = false; ///< Barriers, warp operations or variables in a GPU's shared memory.
  bool SyncsGrid = false;  ///< It has a barrier for the whole grid.
  bool MayReorderMath =
      false; ///< It leaves the order of floating-point operations open, as -ffast-math does.
  std::uint64_t SharedBytes = 0; ///< Of its `[[shared]]` variables.
};

/// `Recursive` is what `findRecursive` gives.
CodeTraits findCodeTraits(llvm::Function &Body, const llvm::DenseSet<const llvm::Function *> &Recursive);

} // namespace kernelc
