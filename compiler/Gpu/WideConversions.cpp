#include "Gpu/WideConversions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {
namespace {

bool isWide(Type *T) {
  return T->isIntegerTy() && T->getIntegerBitWidth() > 64 && T->getIntegerBitWidth() <= 128;
}

/// Converts the leading 64 bits, with the others folded into the lowest so that it rounds once, and scales.
Value *unsignedToReal(IRBuilder<> &B, Value *X, Type *Real) {
  Type *Word = B.getInt64Ty();
  Value *Leading =
      B.CreateBinaryIntrinsic(Intrinsic::ctlz, B.CreateTrunc(B.CreateLShr(X, 64), Word), B.getFalse());
  Value *Shift = B.CreateSub(B.getInt64(64), Leading);
  Value *WideShift = B.CreateZExt(Shift, X->getType());
  Value *Top = B.CreateLShr(X, WideShift);
  Value *Sticky = B.CreateZExt(B.CreateICmpNE(B.CreateShl(Top, WideShift), X), Word);
  Value *Rounded = B.CreateUIToFP(B.CreateOr(B.CreateTrunc(Top, Word), Sticky), Real);
  Value *Scale = B.CreateBitCast(B.CreateShl(B.CreateAdd(Shift, B.getInt64(1023)), 52), B.getDoubleTy());
  return B.CreateFMul(Rounded, B.CreateFPCast(Scale, Real));
}

Value *doubleToUnsigned(IRBuilder<> &B, Value *X) {
  auto Scaled = [&](Value *V, double Factor) {
    return B.CreateFMul(V, ConstantFP::get(V->getType(), Factor));
  };
  auto Whole = [&](Value *V) { return B.CreateZExt(B.CreateFPToUI(V, B.getInt64Ty()), B.getInt128Ty()); };
  Value *High = B.CreateUnaryIntrinsic(Intrinsic::trunc, Scaled(X, 0x1p-64));
  Value *Low = Whole(B.CreateFSub(X, Scaled(High, 0x1p64)));
  return B.CreateOr(Low, B.CreateShl(Whole(High), 64));
}

Value *expand(CastInst &Cast) {
  IRBuilder<> B(&Cast);
  Value *X = Cast.getOperand(0);
  Type *To = Cast.getType();
  if (isa<SIToFPInst, UIToFPInst>(Cast) && isWide(X->getType())) {
    bool IsSigned = isa<SIToFPInst>(Cast);
    X = B.CreateIntCast(X, B.getInt128Ty(), IsSigned);
    Value *IsNegative = IsSigned ? B.CreateIsNeg(X) : B.getFalse();
    Value *Size = unsignedToReal(B, B.CreateSelect(IsNegative, B.CreateNeg(X), X),
                                 To->is16bitFPTy() ? B.getFloatTy() : To);
    return B.CreateFPCast(B.CreateSelect(IsNegative, B.CreateFNeg(Size), Size), To);
  }
  if (isa<FPToSIInst, FPToUIInst>(Cast) && isWide(To)) {
    X = B.CreateFPCast(X, B.getDoubleTy());
    Value *Size = doubleToUnsigned(B, B.CreateUnaryIntrinsic(Intrinsic::fabs, X));
    Value *IsNegative = B.CreateFCmpOLT(X, ConstantFP::getZero(X->getType()));
    return B.CreateTrunc(B.CreateSelect(IsNegative, B.CreateNeg(Size), Size), To);
  }
  return nullptr;
}

} // namespace

void expandWideConversions(Module &M) {
  for (Function &F : M) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Cast = dyn_cast<CastInst>(&I);
      if (Value *Result = Cast ? expand(*Cast) : nullptr) {
        I.replaceAllUsesWith(Result);
        I.eraseFromParent();
      }
    }
  }
}

} // namespace kernelc
