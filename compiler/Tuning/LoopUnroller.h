#pragma once

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

#include <optional>

namespace kernelc {

/// LLVM's unroller without its cost model, and the analyses that it keeps up to date.
class LoopUnroller {
public:
  /// Puts the function's loops into simplified and LCSSA form.
  explicit LoopUnroller(llvm::Function &F);

  const llvm::DominatorTree &dominators() const { return Dominators; }
  const llvm::LoopInfo &loops() const { return Loops; }

  std::optional<unsigned> mostIterations(const llvm::Loop &L);

  /// Each copy keeps its exit tests unless they are known to pass, so no loop is added for a remainder. With
  /// as many copies as iterations, `L` ceases to exist.
  void unroll(llvm::Loop &L, unsigned Copies);

private:
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::TargetLibraryInfoImpl Library;
  llvm::TargetLibraryInfo LibraryHere;
  llvm::AssumptionCache Assumptions;
  llvm::ScalarEvolution Evolution;
};

/// Obeys `#pragma unroll N` on the loops that hold a barrier or a warp operation, which LLVM leaves alone.
void unrollConvergentLoopsAsAsked(llvm::Function &F);

} // namespace kernelc
