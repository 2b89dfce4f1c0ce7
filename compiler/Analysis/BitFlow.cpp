#include "Analysis/BitFlow.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

/// Rounding destroys an address. Negation, absolute values and copied signs only set a bit.
static bool rounds(const Instruction &I) {
  if (isa<FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst, FPExtInst, FPTruncInst>(I))
    return true;
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return I.getType()->isFPOrFPVectorTy() &&
         (isa<BinaryOperator>(I) ||
          (Call && !is_contained({Intrinsic::fabs, Intrinsic::copysign}, Call->getIntrinsicID()) &&
           !Call->isConvergent()));
}

/// Whether the bits that `U` uses leave the registers of this function, or become a pointer.
static bool keeps(const Use &U) {
  const auto &User = *cast<Instruction>(U.getUser());
  if (const auto *Call = dyn_cast<CallInst>(&User)) {
    if (const auto *Fill = dyn_cast<MemIntrinsic>(Call))
      return isa<MemSetInst>(Fill) && U.getOperandNo() == 1;
    return definedCallee(*Call) || (Call->isInlineAsm() && !Call->doesNotAccessMemory());
  }
  if (const auto *Step = dyn_cast<GetElementPtrInst>(&User))
    return isa<ConstantData>(Step->getPointerOperand());
  return isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, IntToPtrInst, ReturnInst>(User);
}

/// Whether the result of `U`'s user may hold some of its bits.
static bool carries(const Use &U) {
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
  const bool IsOpaque = Call && (definedCallee(*Call) || Call->isInlineAsm()) && !Call->doesNotAccessMemory();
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
        if (carries(U) || (isa<CallInst>(I) && !U->getType()->isPointerTy() && keeps(U)))
          Kept.insert(U);
  for (ValueSet *Set : {&Copied, &CopiedFromScratch})
    for (std::size_t Next = 0; Next < Set->size(); ++Next)
      for (const Use &U : (*Set)[Next]->uses())
        if (carries(U) || (isa<CallInst>(U.getUser()) && !U->getType()->isPointerTy()))
          Set->insert(U.getUser());
}

/// As in `a | b | c`, with which one test finds whether several addresses are aligned.
static bool isMergedWith(const Value &Merged, const Value &Part, unsigned Depth = 0) {
  const auto *Or = dyn_cast<BinaryOperator>(&Merged);
  return Or && Or->getOpcode() == Instruction::Or && Depth < 4 &&
         any_of(
             Or->operands(),
             [&](const Value *Side) { return Side == &Part || isMergedWith(*Side, Part, Depth + 1); });
}

Fate BitFlow::fateOfAddress(const Value &Bits, function_ref<bool(const Value &)> IsAddress,
                            function_ref<bool(const Instruction &)> IsLength) {
  // Fewer bits than this give an alignment, and say nothing of the object.
  constexpr unsigned PageBits = 12;
  // Any other comparison lets branches copy the address bit by bit.
  const auto IsPlainComparison = [&](const Instruction &I) {
    return isa<ICmpInst>(I) && all_of(I.operands(), [&](const Value *Side) {
             return IsAddress(*Side) || (isa<Constant>(Side) && cast<Constant>(Side)->isNullValue());
           });
  };
  Fate Found = Fate::Dropped;
  SmallSetVector<const Value *, 8> Carriers;
  Carriers.insert(&Bits);
  for (std::size_t Next = 0; Next < Carriers.size(); ++Next)
    for (const Use &U : Carriers[Next]->uses()) {
      const auto &User = *cast<Instruction>(U.getUser());
      const auto *Mask =
          User.getOpcode() == Instruction::And ? dyn_cast<ConstantInt>(User.getOperand(1)) : nullptr;
      const bool IsUnshifted = Carriers[Next] == &Bits || isMergedWith(*Carriers[Next], Bits);
      if (keeps(U))
        return Fate::Kept;
      if (User.getOpcode() == Instruction::Sub && IsAddress(*User.getOperand(0)) &&
          IsAddress(*User.getOperand(1)))
        Found = std::max(Found, IsLength(User) ? Fate::Dropped : Fate::Measured);
      else if ((Carriers[Next] == &Bits && IsPlainComparison(User)) ||
               (IsUnshifted && Mask && Mask->getValue().isIntN(PageBits)))
        continue;
      else if (carries(U) || rounds(User))
        Carriers.insert(&User);
      else
        Found = Fate::Observed;
    }
  return Found;
}

} // namespace kernelc
