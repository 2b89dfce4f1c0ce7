// CUDA's programs rely on what a GPU's instructions do with operands that are out of range:
//
//   unsigned char pixel = -0.7f * 3;          // 0
//   unsigned below = 0xffffffff >> (32 - 0);  // 0
#include "Frontend/CudaArithmetic.h"

#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

/// nvcc saturates at 32 or 64 bits, and cuts a narrower integer out of the 32.
static Value *redoConversion(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  Value *Real = Call.getArgOperand(0);
  Type *Integer = Call.getType();
  const bool HasInstruction =
      (Real->getType()->isFloatTy() || Real->getType()->isDoubleTy()) && Integer->getIntegerBitWidth() <= 64;
  if (!HasInstruction)
    return Call.getIntrinsicID() == Intrinsic::fptosi_sat ? B.CreateFPToSI(Real, Integer)
                                                          : B.CreateFPToUI(Real, Integer);
  Type *Register = Integer->getIntegerBitWidth() <= 32 ? B.getInt32Ty() : B.getInt64Ty();
  return B.CreateTrunc(B.CreateIntrinsic(Register, Call.getIntrinsicID(), Real), Integer);
}

/// A GPU shifts all bits out, where x86 takes the distance modulo the width.
static Value *redoShift(BinaryOperator &Shift) {
  IRBuilder<> B(&Shift);
  Value *Distance = Shift.getOperand(1);
  const unsigned Width = Shift.getType()->getIntegerBitWidth();
  Value *OnGpu = emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty());
  Value *IsRight = B.CreateLogicalOr(OnGpu, B.CreateICmpULT(Distance, B.getIntN(Width, Width)));
  Value *Emptied = Shift.getOpcode() == Instruction::AShr ? B.CreateAShr(Shift.getOperand(0), Width - 1)
                                                          : B.getIntN(Width, 0);
  return B.CreateSelect(IsRight, B.Insert(Shift.clone()), Emptied);
}

static Value *redo(Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, Call->getIntrinsicID()))
    return redoConversion(*Call);
  if (I.isShift() && (I.getType()->isIntegerTy(32) || I.getType()->isIntegerTy(64)) &&
      !isa<Constant>(I.getOperand(1)))
    return redoShift(cast<BinaryOperator>(I));
  return nullptr;
}

void defineArithmeticAsCuda(Module &M) {
  for (Function &F : M) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (Value *Defined = redo(I)) {
        I.replaceAllUsesWith(Defined);
        I.eraseFromParent();
      }
    }
  }
}

} // namespace kernelc
