#include "Gpu/SineCosinePairs.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

static bool isPrecise(const Value *V, Intrinsic::ID ID) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call && Call->getIntrinsicID() == ID &&
         !(Call->hasApproxFunc() && !Call->getType()->getScalarType()->isDoubleTy());
}

void pairSinesWithCosines(Function &F) {
  SmallVector<Instruction *> Sines;
  for (Instruction &I : instructions(F))
    if (isPrecise(&I, Intrinsic::sin) && !isa<Constant>(I.getOperand(0)))
      Sines.push_back(&I);
  if (Sines.empty())
    return;
  const DominatorTree Dominators(F);
  for (Instruction *Sine : Sines) {
    Value *Angle = Sine->getOperand(0);
    const auto Partner = find_if(Angle->users(), [&](User *U) {
      return isPrecise(U, Intrinsic::cos) &&
             (Dominators.dominates(U, Sine) || Dominators.dominates(Sine, cast<Instruction>(U)));
    });
    if (Partner == Angle->user_end() || !Dominators.isReachableFromEntry(Sine->getParent()))
      continue;
    auto *Cosine = cast<Instruction>(*Partner);
    IRBuilder<> B(Dominators.dominates(Sine, Cosine) ? Sine : Cosine);
    Value *Both = B.CreateIntrinsic(Intrinsic::sincos, Angle->getType(), Angle);
    Sine->replaceAllUsesWith(B.CreateExtractValue(Both, 0));
    Cosine->replaceAllUsesWith(B.CreateExtractValue(Both, 1));
    Sine->eraseFromParent();
    Cosine->eraseFromParent();
  }
}

} // namespace kernelc
