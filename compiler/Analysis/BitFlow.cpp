#include "Analysis/BitFlow.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

/// Negation, absolute values and copied signs only set a bit.
bool rounds(const Instruction &I) {
  if (isa<FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst, FPExtInst, FPTruncInst>(I))
    return true;
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return I.getType()->isFPOrFPVectorTy() &&
         (isa<BinaryOperator>(I) ||
          (Call && !is_contained({Intrinsic::fabs, Intrinsic::copysign}, Call->getIntrinsicID()) &&
           !Call->isConvergent()));
}

bool keeps(const Use &U) {
  const auto &User = *cast<Instruction>(U.getUser());
  if (const auto *Call = dyn_cast<CallInst>(&User)) {
    if (const auto *Fill = dyn_cast<MemIntrinsic>(Call))
      return isa<MemSetInst>(Fill) && U.getOperandNo() == 1;
    return analyzableCallee(*Call) || (Call->isInlineAsm() && !Call->doesNotAccessMemory());
  }
  if (const auto *Step = dyn_cast<GetElementPtrInst>(&User))
    return isa<ConstantData>(Step->getPointerOperand());
  return isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, IntToPtrInst, ReturnInst>(User);
}

bool carries(const Use &U) {
  const auto &User = *cast<Instruction>(U.getUser());
  if (isa<SelectInst>(User) && U.getOperandNo() == 0)
    return false;
  return !User.getType()->isVoidTy() && !User.getType()->isPointerTy() && !U->getType()->isPointerTy() &&
         !isa<CmpInst>(User) && !rounds(User) && !keeps(U);
}

void BitFlow::findSeeds(const Instruction &I, const Origins &Pointers) {
  for (const Use &U : I.operands())
    if (!U->getType()->isPointerTy() && keeps(U))
      Kept.insert(U);
  if (I.getType()->isPointerTy() || I.getType()->isVoidTy())
    return;
  const auto *Call = dyn_cast<CallInst>(&I);
  const bool IsOpaque =
      Call && (analyzableCallee(*Call) || Call->isInlineAsm()) && !Call->doesNotAccessMemory();
  const bool Loads = isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I);
  if (IsOpaque || Loads)
    Copied.insert(&I);
  if (IsOpaque || isa<PtrToIntInst, PtrToAddrInst>(I) ||
      (Loads && !all_of(Pointers.of(*I.getOperand(0)), std::mem_fn(&Origin::isInArguments))))
    CopiedFromScratch.insert(&I);
}

BitFlow::BitFlow(ArrayRef<Function *> Functions, const Origins &Pointers) {
  for (const Function *F : Functions) {
    for (const Argument &Parameter : F->args()) {
      Copied.insert(&Parameter);
      CopiedFromScratch.insert(&Parameter);
    }
    for (const Instruction &I : instructions(*F))
      findSeeds(I, Pointers);
  }
  for (std::size_t Next = 0; Next < Kept.size(); ++Next)
    if (const auto *I = dyn_cast<Instruction>(Kept[Next]))
      for (const Use &U : I->operands())
        if (carries(U))
          Kept.insert(U);
  for (ValueSet *Set : {&Copied, &CopiedFromScratch})
    for (std::size_t Next = 0; Next < Set->size(); ++Next)
      for (const Use &U : (*Set)[Next]->uses())
        if (carries(U) || (isa<CallInst>(U.getUser()) && !U->getType()->isPointerTy()))
          Set->insert(U.getUser());
}

} // namespace kernelc
