// LLVM makes a switch of `if (c == 'a') ++a; else if (c == 'b') ++b;`, and branches of that. A warp then runs
// the cases one after another anyway, and no load moves across them. Selects cost less.
#include "Tuning/SmallSwitches.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr std::size_t MaxCost = 24; ///< In instructions, with the comparisons and the selects.

bool isCheap(const Instruction &I) {
  const bool IsDivision =
      I.isIntDivRem() || I.getOpcode() == Instruction::FDiv || I.getOpcode() == Instruction::FRem;
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  const bool IsOneInstruction =
      Call ? isa<MinMaxIntrinsic>(I) || is_contained({Intrinsic::fma, Intrinsic::fabs, Intrinsic::abs,
                                                      Intrinsic::minnum, Intrinsic::maxnum},
                                                     Call->getIntrinsicID())
           : isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, GetElementPtrInst>(I);
  return IsOneInstruction && !IsDivision && isSafeToSpeculativelyExecute(&I);
}

/// A block that only the switch leads to, and that computes a little and goes on.
bool isArm(const BasicBlock &Block) {
  return Block.getUniquePredecessor() && Block.getSingleSuccessor() && !Block.hasAddressTaken() &&
         all_of(drop_end(Block), isCheap);
}

class Flattener {
public:
  explicit Flattener(SwitchInst &Switch) : Switch(Switch), Head(*Switch.getParent()) {}

  /// Whether all ways lead to one block, directly or through an arm.
  bool findArms() {
    for (BasicBlock *Next : successors(&Switch)) {
      if (isArm(*Next))
        Arms.insert(Next);
      BasicBlock *End = Arms.contains(Next) ? Next->getSingleSuccessor() : Next;
      if (End == &Head || (Join && End != Join))
        return false;
      Join = End;
    }
    return true;
  }

  std::size_t cost() const {
    std::size_t Cost = Switch.getNumCases();
    for (const BasicBlock *Arm : Arms)
      Cost += Arm->size() - 1;
    for (const PHINode &Result : Join->phis())
      Cost += count_if(Switch.cases(), [&](auto &Case) { return differs(Result, Case.getCaseSuccessor()); });
    return Cost;
  }

  void flatten() {
    for (BasicBlock *Arm : Arms)
      for (Instruction &I : make_early_inc_range(drop_end(*Arm))) {
        I.dropUBImplyingAttrsAndMetadata();
        I.moveBefore(Switch.getIterator());
      }
    IRBuilder<> B(&Switch);
    for (PHINode &Result : Join->phis()) {
      Value *Chosen = valueAfter(Result, Switch.getDefaultDest());
      for (const auto &Case : Switch.cases())
        if (differs(Result, Case.getCaseSuccessor()))
          Chosen = B.CreateSelect(B.CreateICmpEQ(Switch.getCondition(), Case.getCaseValue()),
                                  valueAfter(Result, Case.getCaseSuccessor()), Chosen);
      Result.removeIncomingValueIf([&](unsigned Way) { return Result.getIncomingBlock(Way) == &Head; },
                                   /*DeletePHIIfEmpty=*/false);
      Result.addIncoming(Chosen, &Head);
    }
    ReplaceInstWithInst(&Switch, BranchInst::Create(Join));
    DeleteDeadBlocks(Arms.getArrayRef());
    MergeBlockIntoPredecessor(Join);
  }

private:
  Value *valueAfter(const PHINode &Result, BasicBlock *Next) const {
    return Result.getIncomingValueForBlock(Arms.contains(Next) ? Next : &Head);
  }

  bool differs(const PHINode &Result, BasicBlock *Next) const {
    return valueAfter(Result, Next) != valueAfter(Result, Switch.getDefaultDest());
  }

  SwitchInst &Switch;
  BasicBlock &Head;
  BasicBlock *Join = nullptr;
  SmallSetVector<BasicBlock *, 8> Arms;
};

} // namespace

void flattenSmallSwitches(Function &F) {
  SmallVector<SwitchInst *> Switches;
  for (BasicBlock &Block : F)
    if (auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator()))
      Switches.push_back(Switch);
  for (SwitchInst *Switch : Switches)
    if (Flattener Work(*Switch); Work.findArms() && Work.cost() <= MaxCost)
      Work.flatten();
}

} // namespace kernelc
