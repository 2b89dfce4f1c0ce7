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

/// Selects cost little, so a copy of the loop must spare several.
bool decidesSelects(const Value &Condition, const Loop &L) {
  return count_if(Condition.users(),
                  [&](const User *U) { return isa<SelectInst>(U) && L.contains(cast<SelectInst>(U)); }) > 1;
}

/// Null unless the loop has a condition that is worth a copy of it.
Value *chooseCondition(const Loop &L, const DominatorTree &Dominators) {
  if (!L.isInnermost() || !L.getLoopLatch() || !L.isSafeToClone())
    return nullptr;
  unsigned Size = 0;
  unsigned CommonSize = 0;
  bool Loads = false;
  SmallVector<Instruction *> Choices;
  for (BasicBlock *Block : L.blocks()) {
    const bool AlwaysRuns = Dominators.dominates(Block, L.getLoopLatch());
    for (Instruction &I : *Block) {
      const bool IsCall = isa<CallBase>(I) && (!isa<IntrinsicInst>(I) || cast<CallBase>(I).isConvergent());
      if (IsCall || I.isAtomic() || I.isVolatile())
        return nullptr;
      if (AlwaysRuns && (isa<SelectInst>(I) || (isa<BranchInst>(I) && cast<BranchInst>(I).isConditional())))
        Choices.push_back(&I);
      if (isa<PHINode, CastInst, GetElementPtrInst, BranchInst>(I))
        continue;
      ++Size;
      CommonSize += !AlwaysRuns ? 0 : isa<LoadInst, StoreInst>(I) ? MaxCommonSize : 1;
      Loads |= isa<LoadInst>(I);
    }
  }
  if (Size > MaxLoopSize || !Loads)
    return nullptr;
  for (Instruction *Choice : Choices) {
    Value *Condition = Choice->getOperand(0);
    if (isa<Constant>(Condition) || Condition->getType()->isVectorTy() || !L.isLoopInvariant(Condition))
      continue;
    const bool IsUniform = isSameForAllThreads(Condition, 0);
    if (isa<BranchInst>(Choice) ? IsUniform || CommonSize <= MaxCommonSize
                                : IsUniform && decidesSelects(*Condition, L))
      return Condition;
  }
  return nullptr;
}

void hoist(Value &Condition, Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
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
  // The loop may end before it tests it, and then the condition may be poison.
  B.CreateCondBr(B.CreateFreeze(&Condition), Start, cast<BasicBlock>(Copies[Start]));
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      I.replaceUsesOfWith(&Condition, B.getTrue());
      cast<Instruction>(Copies[&I])->replaceUsesOfWith(&Condition, B.getFalse());
    }
}

bool hoistOne(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (Value *Condition = chooseCondition(*L, Dominators);
        Condition &&
        (L->getLoopPreheader() || InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false))) {
      hoist(*Condition, *L, Dominators, Loops);
      removeUnreachableBlocks(F); // This also folds the branches.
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
