#include "Gpu/Contraction.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {
namespace {

struct Product {
  Instruction *Multiply = nullptr;
  bool IsNegated = false;
  bool IsFrozen = false; ///< The optimiser moves a `freeze` of a loop's sum onto its terms.
};

Product findProduct(const Instruction &Sum, unsigned Side, const LoopInfo &Loops) {
  Product Found{dyn_cast<Instruction>(Sum.getOperand(Side)),
                Side == 1 && Sum.getOpcode() == Instruction::FSub};
  while (Found.Multiply &&
         (Found.Multiply->getOpcode() == Instruction::FNeg || isa<FreezeInst>(Found.Multiply))) {
    if (isa<FreezeInst>(Found.Multiply))
      Found.IsFrozen = true;
    else
      Found.IsNegated = !Found.IsNegated;
    Found.Multiply = dyn_cast<Instruction>(Found.Multiply->getOperand(0));
  }
  // Fusing a product from outside the loop saves nothing, and holds one more register throughout.
  const bool IsFusable = Found.Multiply && Found.Multiply->getOpcode() == Instruction::FMul &&
                         Found.Multiply->hasAllowContract() &&
                         Loops.getLoopFor(Found.Multiply->getParent()) == Loops.getLoopFor(Sum.getParent());
  return IsFusable ? Found : Product{};
}

void fuse(Instruction &Sum, const LoopInfo &Loops) {
  const Product Left = findProduct(Sum, 0, Loops);
  const Product Right = findProduct(Sum, 1, Loops);
  const bool TakesLeft =
      Left.Multiply && (!Right.Multiply || Left.Multiply->getNumUses() <= Right.Multiply->getNumUses());
  const Product Taken = TakesLeft ? Left : Right;
  if (!Taken.Multiply)
    return;
  IRBuilder<> B(&Sum);
  Value *Factor = Taken.Multiply->getOperand(0);
  Value *OtherFactor = Taken.Multiply->getOperand(1);
  Value *Addend = Sum.getOperand(TakesLeft ? 1 : 0);
  if (Taken.IsFrozen) {
    Factor = B.CreateFreeze(Factor);
    OtherFactor = B.CreateFreeze(OtherFactor);
  }
  if (Taken.IsNegated)
    Factor = B.CreateFNeg(Factor);
  if (TakesLeft && Sum.getOpcode() == Instruction::FSub)
    Addend = B.CreateFNeg(Addend);
  Sum.replaceAllUsesWith(B.CreateFMA(Factor, OtherFactor, Addend));
  Sum.eraseFromParent();
}

} // namespace

void fixContraction(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  // With -ffast-math the optimiser may reorder sums anyway, and does better on unfused ones.
  auto IsExact = [](const Instruction &I) { return isa<FPMathOperator>(I) && !I.hasAllowReassoc(); };
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::fmuladd)
      Call->setCalledFunction(
          Intrinsic::getOrInsertDeclaration(F.getParent(), Intrinsic::fma, Call->getType()));
    else if ((I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub) && IsExact(I) &&
             I.hasAllowContract())
      fuse(I, Loops);
  }
  for (Instruction &I : instructions(F))
    if (IsExact(I))
      I.setHasAllowContract(false);
}

} // namespace kernelc
