#include "Portable/X86Lanes.h"

using namespace llvm;

namespace kernelc {

static unsigned lanesOf(Value *V) { return cast<FixedVectorType>(V->getType())->getNumElements(); }

unsigned X86Lanes::immediate() const {
  return cast<ConstantInt>(argument(Call.arg_size() - 1))->getZExtValue();
}

Value *X86Lanes::build(Value *Rest, unsigned Count, LaneFunction Compute) {
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    Rest = B.CreateInsertElement(Rest, Compute(Lane), Lane);
  return Rest;
}

Value *X86Lanes::eachLane(LaneFunction Compute) {
  return build(PoisonValue::get(Call.getType()), lanesOf(&Call), Compute);
}

Value *X86Lanes::eachActiveLane(LaneFunction Compute) {
  return IsScalarForm ? build(argument(0), 1, Compute) : eachLane(Compute);
}

Value *X86Lanes::masked(Value *Result, unsigned Kept) {
  return eachLane([&](unsigned I) {
    Value *IsSet = B.CreateTrunc(B.CreateLShr(argument(Kept + 1), I), B.getInt1Ty());
    return B.CreateSelect(IsSet, B.CreateExtractElement(Result, I), lane(Kept, I));
  });
}

Value *X86Lanes::signOf(Value *Scalar) {
  return B.CreateIsNeg(B.CreateBitCast(Scalar, B.getIntNTy(Scalar->getType()->getPrimitiveSizeInBits())));
}

Value *X86Lanes::fence(SyncScope::ID Scope) {
  return B.CreateFence(AtomicOrdering::SequentiallyConsistent, Scope);
}

Value *X86Lanes::extreme(CmpInst::Predicate FirstWins) {
  return eachActiveLane([&](unsigned I) {
    Value *X = lane(0, I), *Y = lane(1, I);
    return B.CreateSelect(B.CreateFCmp(FirstWins, X, Y), X, Y);
  });
}

Value *X86Lanes::reciprocal(bool OfRoot) {
  return eachActiveLane([&](unsigned I) {
    Value *X = OfRoot ? B.CreateUnaryIntrinsic(Intrinsic::sqrt, lane(0, I)) : lane(0, I);
    return B.CreateFDiv(ConstantFP::get(Element, 1.0), X);
  });
}

Value *X86Lanes::round(unsigned Control) {
  constexpr Intrinsic::ID Modes[] = {Intrinsic::rint, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc};
  Intrinsic::ID Mode = Modes[Control & 4 ? 0 : Control & 3];
  return eachActiveLane(
      [&](unsigned I) { return B.CreateUnaryIntrinsic(Mode, lane(IsScalarForm ? 1 : 0, I)); });
}

Value *X86Lanes::addAndSubtract() {
  return eachLane([&](unsigned I) {
    return B.CreateBinOp(I % 2 ? Instruction::FAdd : Instruction::FSub, lane(0, I), lane(1, I));
  });
}

Value *X86Lanes::fusedAddAndSubtract() {
  return eachLane([&](unsigned I) {
    Value *X = lane(0, I), *Y = lane(1, I), *Z = lane(2, I);
    return B.CreateFMA(X, Y, I % 2 ? Z : B.CreateFNeg(Z));
  });
}

Value *X86Lanes::horizontal(Instruction::BinaryOps Operation) {
  return eachLane([&, Width = lanesPerHalf()](unsigned I) {
    unsigned Source = I % Width >= Width / 2, First = I / Width * Width + I * 2 % Width;
    return B.CreateBinOp(Operation, lane(Source, First), lane(Source, First + 1));
  });
}

Value *X86Lanes::dotProduct() {
  return eachLane([&, Width = lanesPerHalf()](unsigned I) {
    Value *Zero = ConstantFP::getZero(Element);
    auto Product = [&](unsigned Term) {
      unsigned Lane = I / Width * Width + Term;
      return immediate() >> (4 + Term) & 1 ? B.CreateFMul(lane(0, Lane), lane(1, Lane)) : Zero;
    };
    if (!(immediate() >> (I % Width) & 1))
      return Zero;
    Value *Sum = B.CreateFAdd(Product(0), Product(1));
    return Width == 2 ? Sum : B.CreateFAdd(Sum, B.CreateFAdd(Product(2), Product(3)));
  });
}

Value *X86Lanes::compareLanes() {
  using P = CmpInst;
  constexpr P::Predicate Predicates[] = {P::FCMP_OEQ, P::FCMP_OLT, P::FCMP_OLE, P::FCMP_UNO,
                                         P::FCMP_UNE, P::FCMP_UGE, P::FCMP_UGT, P::FCMP_ORD,
                                         P::FCMP_UEQ, P::FCMP_ULT, P::FCMP_ULE, P::FCMP_FALSE,
                                         P::FCMP_ONE, P::FCMP_OGE, P::FCMP_OGT, P::FCMP_TRUE};
  return eachActiveLane([&](unsigned I) {
    Value *Holds = B.CreateFCmp(Predicates[immediate() % 16], lane(0, I), lane(1, I));
    return B.CreateBitCast(B.CreateSExt(Holds, B.getIntNTy(Element->getPrimitiveSizeInBits())), Element);
  });
}

Value *X86Lanes::compareFirst(CmpInst::Predicate Relation) {
  return B.CreateZExt(B.CreateFCmp(Relation, lane(0, 0), lane(1, 0)), Element);
}

Value *X86Lanes::toInteger(Value *Real, Intrinsic::ID Rounding) {
  Value *X = B.CreateUnaryIntrinsic(Rounding, Real);
  APInt Smallest = APInt::getSignedMinValue(Element->getIntegerBitWidth());
  Value *Limit = ConstantFP::get(X->getType(), Smallest.roundToDouble(/*isSigned=*/false));
  Value *Fits = B.CreateFCmpOLT(B.CreateUnaryIntrinsic(Intrinsic::fabs, X), Limit);
  return B.CreateSelect(Fits, B.CreateFPToSI(X, Element), B.getInt(Smallest));
}

Value *X86Lanes::firstToInteger(Intrinsic::ID Rounding) { return toInteger(lane(0, 0), Rounding); }

Value *X86Lanes::lanesToIntegers(Intrinsic::ID Rounding) {
  return build(Constant::getNullValue(Call.getType()), lanesOf(argument(0)),
               [&](unsigned I) { return toInteger(lane(0, I), Rounding); });
}

Value *X86Lanes::firstToFloat() {
  return B.CreateInsertElement(argument(0), B.CreateFPTrunc(lane(1, 0), Element), uint64_t{0});
}

Value *X86Lanes::lanesToFloats() {
  return build(Constant::getNullValue(Call.getType()), lanesOf(argument(0)),
               [&](unsigned I) { return B.CreateFPTrunc(lane(0, I), Element); });
}

Value *X86Lanes::shift(Instruction::BinaryOps Operation, bool HasCountForEachLane) {
  return eachLane([&](unsigned I) {
    Value *Count = argument(1);
    if (HasCountForEachLane)
      Count = lane(1, I);
    else if (Count->getType()->isVectorTy())
      Count = B.CreateExtractElement(B.CreateBitCast(Count, FixedVectorType::get(B.getInt64Ty(), 2)),
                                     uint64_t{0});
    // A count past the width shifts everything out.
    Value *Last = ConstantInt::get(Count->getType(), Element->getIntegerBitWidth() - 1);
    Value *Clamped = B.CreateZExtOrTrunc(B.CreateBinaryIntrinsic(Intrinsic::umin, Count, Last), Element);
    Value *Shifted = B.CreateBinOp(Operation, lane(0, I), Clamped);
    return Operation == Instruction::AShr
               ? Shifted
               : B.CreateSelect(B.CreateICmpULE(Count, Last), Shifted, ConstantInt::get(Element, 0));
  });
}

Value *X86Lanes::laneAsInt(unsigned Index, unsigned Lane, bool IsSigned) {
  return B.CreateIntCast(lane(Index, Lane), B.getInt32Ty(), IsSigned);
}

Value *X86Lanes::productOfLanes(unsigned Lane, bool IsSigned) {
  return B.CreateMul(laneAsInt(0, Lane, IsSigned), laneAsInt(1, Lane, IsSigned));
}

Value *X86Lanes::narrow() { return B.CreateTrunc(argument(0), Call.getType()); }

Value *X86Lanes::pack(bool IsSigned) {
  return eachLane([&, Width = lanesPerHalf()](unsigned I) {
    int64_t Range = int64_t{1} << Element->getIntegerBitWidth(), Low = IsSigned ? -Range / 2 : 0;
    Value *X = laneAsInt(I % Width >= Width / 2, I / Width * (Width / 2) + I % (Width / 2), true);
    X = B.CreateBinaryIntrinsic(Intrinsic::smax, X, ConstantInt::getSigned(X->getType(), Low));
    return B.CreateTrunc(B.CreateBinaryIntrinsic(Intrinsic::smin, X, B.getInt32(Low + Range - 1)), Element);
  });
}

Value *X86Lanes::multiplyAndAddPairs() {
  return eachLane(
      [&](unsigned I) { return B.CreateAdd(productOfLanes(2 * I, true), productOfLanes(2 * I + 1, true)); });
}

Value *X86Lanes::multiplyHigh(bool IsSigned) {
  return eachLane(
      [&](unsigned I) { return B.CreateTrunc(B.CreateLShr(productOfLanes(I, IsSigned), 16), Element); });
}

Value *X86Lanes::average() {
  return eachLane([&](unsigned I) {
    Value *Sum = B.CreateAdd(B.CreateAdd(laneAsInt(0, I, false), laneAsInt(1, I, false)), B.getInt32(1));
    return B.CreateTrunc(B.CreateLShr(Sum, 1), Element);
  });
}

Value *X86Lanes::sumOfDifferences() {
  return eachLane([&](unsigned I) {
    Value *Sum = B.getInt32(0);
    for (unsigned Byte = 8 * I; Byte < 8 * I + 8; ++Byte) {
      Value *Difference = B.CreateSub(laneAsInt(0, Byte, false), laneAsInt(1, Byte, false));
      Sum = B.CreateAdd(Sum, B.CreateBinaryIntrinsic(Intrinsic::abs, Difference, B.getFalse()));
    }
    return B.CreateZExt(Sum, Element);
  });
}

Value *X86Lanes::pick(unsigned Lane, unsigned Width, Value *Index) {
  Index = B.CreateAnd(B.CreateZExtOrTrunc(Index, B.getInt32Ty()), Width - 1);
  return B.CreateExtractElement(argument(0), B.CreateAdd(Index, B.getInt32(Lane / Width * Width)));
}

Value *X86Lanes::blend() {
  return eachLane([&](unsigned I) { return B.CreateSelect(signOf(lane(2, I)), lane(1, I), lane(0, I)); });
}

Value *X86Lanes::shuffleBytes() {
  return eachLane(
      [&](unsigned I) { return B.CreateSelect(signOf(lane(1, I)), B.getInt8(0), pick(I, 16, lane(1, I))); });
}

Value *X86Lanes::permuteHalves() {
  return eachLane(
      [&](unsigned I) { return pick(I, lanesPerHalf(), B.CreateLShr(lane(1, I), Element->isDoubleTy())); });
}

Value *X86Lanes::permute() {
  return eachLane([&](unsigned I) { return pick(I, lanesOf(&Call), lane(1, I)); });
}

Value *X86Lanes::insert() {
  return eachLane([&](unsigned I) -> Value * {
    if (immediate() >> I & 1)
      return ConstantFP::getZero(Element);
    return I == (immediate() >> 4 & 3) ? lane(1, immediate() >> 6) : lane(0, I);
  });
}

Value *X86Lanes::signBits(unsigned Index) {
  Value *Bits = B.getInt32(0);
  for (unsigned Lane = 0; Lane < lanesOf(argument(Index)); ++Lane)
    Bits = B.CreateOr(Bits, B.CreateShl(B.CreateZExt(signOf(lane(Index, Lane)), B.getInt32Ty()), Lane));
  return Bits;
}

Value *X86Lanes::testBits(BitTest Question, bool OnlySigns) {
  Value *X = OnlySigns ? signBits(0) : argument(0), *Y = OnlySigns ? signBits(1) : argument(1);
  auto IsZero = [&](Value *V) {
    return B.CreateIsNull(V->getType()->isVectorTy() ? B.CreateOrReduce(V) : V);
  };
  Value *Disjoint = IsZero(B.CreateAnd(X, Y)), *Contained = IsZero(B.CreateAnd(B.CreateNot(X), Y));
  return B.CreateZExt(Question == BitTest::Disjoint    ? Disjoint
                      : Question == BitTest::Contained ? Contained
                                                       : B.CreateNot(B.CreateOr(Disjoint, Contained)),
                      Element);
}

Value *X86Lanes::addressOfLane(Value *Base, unsigned Lane) {
  return B.CreatePtrAdd(Base,
                        B.CreateMul(B.CreateSExt(lane(2, Lane), B.getInt64Ty()), B.getInt64(immediate())));
}

/// The instructions need no alignment. A scale of the element's size shows an array of such elements.
static Align alignmentOfLanes(Type *Element, unsigned Scale) {
  return Align(std::min(Element->getScalarSizeInBits() / 8, Scale));
}

Value *X86Lanes::gather() {
  return eachLane([&](unsigned I) {
    return B.CreateAlignedLoad(Element, addressOfLane(argument(1), I),
                               alignmentOfLanes(Element, immediate()));
  });
}

Value *X86Lanes::scatter() {
  Value *Last = nullptr;
  for (unsigned Lane = 0; Lane < lanesOf(argument(3)); ++Lane)
    Last = B.CreateAlignedStore(lane(3, Lane), addressOfLane(argument(0), Lane),
                                alignmentOfLanes(argument(3)->getType(), immediate()));
  return Last;
}

} // namespace kernelc
