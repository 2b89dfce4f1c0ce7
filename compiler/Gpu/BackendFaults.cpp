// Each function here replaces one form of instruction by an equivalent that the back end gets right, and
// names the LLVM pull request that mends the fault. It can go once the oldest supported LLVM has that change;
// test/e2e/codegen/arithmetic.cpp, run on a GPU, shows whether it is still needed.
#include "Gpu/BackendFaults.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {

/// The back end turns a load of this many bytes, if its only use is a store, into a loop that copies.
constexpr std::uint64_t ShortestCopiedLoad = 128;

/// That loop runs forwards, and stands where the store was. So it is wrong if the two overlap (201177), and
/// also if the source is written in between, as in a swap. A `freeze` keeps the load from being recognised.
static void keepWideLoadWhole(LoadInst &Load) {
  if (Load.getDataLayout().getTypeStoreSize(Load.getType()) < ShortestCopiedLoad)
    return;
  Load.dropUBImplyingAttrsAndMetadata(); // With `noundef`, the `freeze` would be folded away.
  Value *Frozen = IRBuilder<>(Load.getNextNode()).CreateFreeze(&Load);
  Load.replaceUsesWithIf(Frozen, [&](const Use &U) { return U.getUser() != Frozen; });
}

/// `n < 64 ? x << n : 0` loses its test, because PTX shifts give zero for large amounts. But they read only
/// the low 32 bits of `n` (201165). Once it is masked, the amount is no longer the value that was tested.
static void maskWideShiftAmount(BinaryOperator &Shift) {
  Value *Amount = Shift.getOperand(1);
  Value *Source = Amount;
  match(Amount, m_Trunc(m_Value(Source)));
  const unsigned Width = Shift.getType()->getScalarSizeInBits();
  if (isPowerOf2_32(Width) && computeKnownBits(Source, Shift.getDataLayout()).countMaxActiveBits() > 32)
    Shift.setOperand(1, IRBuilder<>(&Shift).CreateAnd(Amount, Width - 1));
}

/// `sext(shl nsw x, 31)` becomes a signed multiplication by 2^31, which as a 32-bit factor is negative
/// (200924).
static void forgetThatSignShiftFits(BinaryOperator &Shift) {
  const auto *Amount = dyn_cast<Constant>(Shift.getOperand(1));
  const unsigned Width = Shift.getType()->getScalarSizeInBits();
  if (Amount && !match(Amount, m_SpecificInt_ICMP(ICmpInst::ICMP_ULT, APInt(Width, Width - 1))))
    Shift.setHasNoSignedWrap(false);
}

/// A conversion to one bit tests for zero, which is the opposite of its meaning (200718). A signed conversion
/// of one bit to `bfloat` gives 1 for -1 (188118).
static void replaceOneBitConversion(CastInst &Cast) {
  IRBuilder<> B(&Cast);
  Value *Operand = Cast.getOperand(0);
  Value *Result = nullptr;
  if (isa<FPToUIInst>(Cast) && Cast.getType()->isIntOrIntVectorTy(1))
    Result = B.CreateFCmpOGE(Operand, ConstantFP::get(Operand->getType(), 1));
  else if (isa<FPToSIInst>(Cast) && Cast.getType()->isIntOrIntVectorTy(1))
    Result = B.CreateFCmpOLE(Operand, ConstantFP::get(Operand->getType(), -1));
  else if (isa<SIToFPInst>(Cast) && Operand->getType()->isIntOrIntVectorTy(1))
    Result =
        B.CreateSelect(Operand, ConstantFP::get(Cast.getType(), -1), ConstantFP::getZero(Cast.getType()));
  else
    return;
  Cast.replaceAllUsesWith(Result);
  Cast.eraseFromParent();
}

void avoidBackendFaults(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (I.getOpcode() == Instruction::Shl)
        forgetThatSignShiftFits(cast<BinaryOperator>(I));
      if (I.isLogicalShift())
        maskWideShiftAmount(cast<BinaryOperator>(I));
      else if (auto *Load = dyn_cast<LoadInst>(&I))
        keepWideLoadWhole(*Load);
      else if (auto *Cast = dyn_cast<CastInst>(&I))
        replaceOneBitConversion(*Cast);
    }
}

} // namespace kernelc
