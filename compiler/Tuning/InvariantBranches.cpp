// A load behind a branch waits for the iteration before it, however far the loop is unrolled:
//
//     for (k …) if (is_near) sum += tile[k];            if (is_near) for (k …) sum += tile[k];
//               else         sum += image[k];           else         for (k …) sum += image[k];
//
// LLVM never does this for a GPU, because a warp whose threads disagree runs both loops. That costs nothing
// if they cannot disagree, or if the loops have next to nothing in common.
#include "Tuning/InvariantBranches.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr unsigned MaxLoopSize = 64;  ///< In instructions, as is the next.
constexpr unsigned MaxCommonSize = 5; ///< Enough for counting.
constexpr unsigned MaxCopies = 4;     ///< Added to one function.
constexpr unsigned MaxConditionDepth = 6;

bool isSameForAllThreads(const Value *V, unsigned Depth) {
  const auto *I = dyn_cast<Instruction>(V);
  return !I || (Depth < MaxConditionDepth && isa<CmpInst, BinaryOperator, CastInst, SelectInst>(I) &&
                all_of(
                    I->operand_values(),
                    [&](const Value *Operand) { return isSameForAllThreads(Operand, Depth + 1); }));
}

/// Null unless the loop has a branch that is worth a copy of it.
BranchInst *chooseBranch(const Loop &L, const DominatorTree &Dominators) {
  if (!L.isInnermost() || !L.getLoopLatch() || !L.isSafeToClone())
    return nullptr;
  unsigned Size = 0;
  unsigned CommonSize = 0;
  bool GuardsLoads = false;
  for (const BasicBlock *Block : L.blocks()) {
    const bool AlwaysRuns = Dominators.dominates(Block, L.getLoopLatch());
    for (const Instruction &I : *Block) {
      if (isa<CallBase>(I) && (!isa<IntrinsicInst>(I) || cast<CallBase>(I).isConvergent()))
        return nullptr;
      if (I.isAtomic() || I.isVolatile())
        return nullptr;
      if (isa<PHINode, CastInst, GetElementPtrInst, BranchInst>(I))
        continue;
      ++Size;
      CommonSize += !AlwaysRuns ? 0 : isa<LoadInst, StoreInst>(I) ? MaxCommonSize : 1;
      GuardsLoads |= !AlwaysRuns && isa<LoadInst>(I);
    }
  }
  if (Size > MaxLoopSize || !GuardsLoads)
    return nullptr;
  for (BasicBlock *Block : L.blocks())
    if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
        Branch && Branch->isConditional() && Dominators.dominates(Block, L.getLoopLatch()) &&
        L.isLoopInvariant(Branch->getCondition()) &&
        (CommonSize <= MaxCommonSize || isSameForAllThreads(Branch->getCondition(), 0)))
      return Branch;
  return nullptr;
}

void hoist(BranchInst &Branch, Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
  formLCSSA(L, Dominators, &Loops, nullptr);
  BasicBlock *Choice = L.getLoopPreheader();
  BasicBlock *Start = SplitBlock(Choice, Choice->getTerminator(), &Dominators, &Loops);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  cloneLoopWithPreheader(Start, Choice, &L, Copies, "", &Loops, &Dominators, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  for (BasicBlock *Block : L.blocks())
    for (BasicBlock *Exit : successors(Block))
      if (!L.contains(Exit))
        for (PHINode &Result : Exit->phis()) {
          Value *Original = Result.getIncomingValueForBlock(Block);
          Value *Copy = Copies.lookup(Original);
          Result.addIncoming(Copy ? Copy : Original, cast<BasicBlock>(Copies[Block]));
        }

  Choice->getTerminator()->eraseFromParent();
  IRBuilder<> B(Choice);
  // The loop may end before it reaches the branch, and then the condition may be poison.
  B.CreateCondBr(B.CreateFreeze(Branch.getCondition()), Start, cast<BasicBlock>(Copies[Start]));
  cast<BranchInst>(Copies[&Branch])->setCondition(B.getFalse());
  Branch.setCondition(B.getTrue());
}

bool hoistOne(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (BranchInst *Branch = chooseBranch(*L, Dominators);
        Branch && (L->getLoopPreheader() || InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false))) {
      hoist(*Branch, *L, Dominators, Loops);
      removeUnreachableBlocks(F); // This also folds the two branches.
      return true;
    }
  return false;
}

} // namespace

bool hoistInvariantBranches(Function &F) {
  unsigned Copies = 0;
  while (Copies < MaxCopies && hoistOne(F))
    ++Copies;
  return Copies != 0;
}

} // namespace kernelc
