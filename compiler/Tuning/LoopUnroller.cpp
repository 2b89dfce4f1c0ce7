#include "Tuning/LoopUnroller.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace kernelc {

constexpr std::uint64_t MaxAskedSize = 16384; ///< In instructions. LLVM has the same limit for the pragma.

LoopUnroller::LoopUnroller(Function &F)
    : Dominators(F), Loops(Dominators), Library(F.getParent()->getTargetTriple()), LibraryHere(Library),
      Assumptions(F), Evolution(F, LibraryHere, Assumptions, Dominators, Loops) {
  for (Loop *Outermost : to_vector(Loops))
    simplifyLoop(Outermost, &Dominators, &Loops, &Evolution, &Assumptions, nullptr, false);
  for (Loop *Outermost : Loops)
    formLCSSARecursively(*Outermost, Dominators, &Loops, &Evolution);
}

std::optional<unsigned> LoopUnroller::mostIterations(const Loop &L) {
  const unsigned Most = Evolution.getSmallConstantMaxTripCount(&L);
  return Most ? std::optional(Most) : std::nullopt;
}

void LoopUnroller::unroll(Loop &L, unsigned Copies) {
  const Function &F = *L.getHeader()->getParent();
  const TargetTransformInfo Costs(F.getDataLayout());
  OptimizationRemarkEmitter Remarks(&F, nullptr);
  UnrollLoopOptions How{};
  How.Count = Copies;
  UnrollLoop(&L, How, &Loops, &Evolution, &Dominators, &Assumptions, &Costs, &Remarks,
             /*PreserveLCSSA=*/true);
}

/// The pragma's count, if the loop is one that LLVM will not unroll; otherwise zero.
static unsigned copiesAskedFor(const Loop &L) {
  const int Count = getOptionalIntLoopAttribute(&L, "llvm.loop.unroll.count").value_or(0);
  if (Count < 2)
    return 0;
  std::uint64_t Size = 0;
  bool IsConvergent = false;
  for (const BasicBlock *Block : L.blocks()) {
    Size += Block->size();
    IsConvergent |= any_of(
        *Block, [](const Instruction &I) { return isa<CallInst>(I) && cast<CallInst>(I).isConvergent(); });
  }
  return IsConvergent && Size * Count <= MaxAskedSize ? Count : 0;
}

// LLVM refuses because a remainder loop could send threads that are in the same iteration to different copies
// of a barrier. Without one, the number of the iteration alone decides the copy.
void unrollConvergentLoopsAsAsked(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  if (none_of(Loops.getLoopsInPreorder(), [](const Loop *L) { return copiesAskedFor(*L) != 0; }))
    return;
  LoopUnroller Unroller(F);
  const auto OuterFirst = Unroller.loops().getLoopsInPreorder();
  for (Loop *L : reverse(OuterFirst))
    if (const unsigned Copies = copiesAskedFor(*L)) {
      L->setLoopAlreadyUnrolled();
      Unroller.unroll(*L, Copies);
    }
}

} // namespace kernelc
