#include "Analysis/RevealPointers.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

/// An annotation on a member wraps each of its addresses in a call.
static void dropAnnotations(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::ptr_annotation) {
      Call->replaceAllUsesWith(Call->getArgOperand(0));
      Call->eraseFromParent();
    }
}

/// Copies of structs leave pointers loaded as integers, which would hide where they came from. One in shared
/// memory cannot be traced in any case, and may well have been an integer all along.
static void restorePointerLoads(Function &F) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    auto *Load = dyn_cast<LoadInst>(I);
    if (!Load || !Load->isSimple() || !Load->getType()->isIntegerTy(64) ||
        none_of(Load->users(), IsaPred<IntToPtrInst>) ||
        isa<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand())))
      continue;
    IRBuilder<> B(Load);
    Value *Pointer = B.CreateAlignedLoad(B.getPtrTy(), Load->getPointerOperand(), Load->getAlign());
    for (User *U : Load->users())
      if (isa<IntToPtrInst>(U) && U->getType() == Pointer->getType())
        U->replaceAllUsesWith(Pointer);
    Load->replaceAllUsesWith(B.CreatePtrToInt(Pointer, Load->getType()));
  }
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (I.use_empty() && isa<LoadInst, CastInst>(I) && !I.mayHaveSideEffects()) {
        I.eraseFromParent();
        Changed = true;
      }
}

void revealPointers(Function &F) {
  dropAnnotations(F);
  restorePointerLoads(F);
}

} // namespace kernelc
