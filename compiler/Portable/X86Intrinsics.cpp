// Clang's <immintrin.h> already gives generic IR for plain arithmetic and shuffles. This covers the rest of
// SSE to AVX2 that numeric libraries use, a lane at a time, since a GPU thread has only scalars anyway.
// Results are those of the instruction, NaNs and overflow included, except that reciprocal estimates are
// exact.

#include "Portable/X86Intrinsics.h"
#include "Portable/X86Assembly.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {
namespace {

class IntrinsicLowering {
public:
  /// \p Name is without `llvm.x86.`, the instruction set and the vector width: `max.ps`.
  IntrinsicLowering(CallInst &Call, StringRef Name)
      : Call(Call), Name(Name), B(&Call), Element(Call.getType()->getScalarType()) {}

  Value *run() {
    if (Name == "sfence" || Name == "lfence" || Name == "mfence")
      return B.CreateFence(AtomicOrdering::SequentiallyConsistent);
    if (Name == "pause")
      return B.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    using Self = IntrinsicLowering;
    for (auto Family : {&Self::arithmetic, &Self::comparison, &Self::conversion, &Self::horizontal,
                        &Self::shift, &Self::integer, &Self::selection, &Self::bitTest})
      if (Value *Result = (this->*Family)())
        return Result;
    return nullptr;
  }

private:
  static unsigned lanesOf(Value *V) { return cast<FixedVectorType>(V->getType())->getNumElements(); }
  bool is(std::initializer_list<StringRef> Stems) const {
    return any_of(Stems, [&](StringRef Stem) { return Name.starts_with(Stem); });
  }
  bool isScalarForm() const { return Name.ends_with("ss") || Name.ends_with("sd"); }
  Value *argument(unsigned Index) const { return Call.getArgOperand(Index); }
  Value *lane(unsigned Index, unsigned Lane) { return B.CreateExtractElement(argument(Index), Lane); }
  unsigned immediate() const { return cast<ConstantInt>(argument(Call.arg_size() - 1))->getZExtValue(); }
  /// Most instructions treat each 128 bits of a wider vector on their own.
  unsigned lanesPerHalf() const { return 128 / Element->getPrimitiveSizeInBits(); }

  Value *signOf(Value *Scalar) {
    return B.CreateIsNeg(B.CreateBitCast(Scalar, B.getIntNTy(Scalar->getType()->getPrimitiveSizeInBits())));
  }

  /// Builds the result from its first \p Count lanes; the others come from \p Rest.
  Value *build(Value *Rest, unsigned Count, function_ref<Value *(unsigned)> Compute) {
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      Rest = B.CreateInsertElement(Rest, Compute(Lane), Lane);
    return Rest;
  }

  Value *eachLane(function_ref<Value *(unsigned)> Compute) {
    return build(PoisonValue::get(Call.getType()), lanesOf(&Call), Compute);
  }

  Value *eachActiveLane(function_ref<Value *(unsigned)> Compute) {
    return isScalarForm() ? build(argument(0), 1, Compute) : eachLane(Compute);
  }

  Value *arithmetic() {
    if (is({"min.", "max."}))
      return eachActiveLane([&](unsigned I) {
        Value *X = lane(0, I), *Y = lane(1, I);
        return B.CreateSelect(is({"min."}) ? B.CreateFCmpOLT(X, Y) : B.CreateFCmpOGT(X, Y), X, Y);
      });
    if (is({"rcp.", "rsqrt."}))
      return eachActiveLane([&](unsigned I) {
        Value *X = is({"rcp."}) ? lane(0, I) : B.CreateUnaryIntrinsic(Intrinsic::sqrt, lane(0, I));
        return B.CreateFDiv(ConstantFP::get(Element, 1.0), X);
      });
    if (is({"round."})) {
      constexpr Intrinsic::ID Modes[] = {Intrinsic::rint, Intrinsic::floor, Intrinsic::ceil,
                                         Intrinsic::trunc};
      Intrinsic::ID Mode = Modes[immediate() & 4 ? 0 : immediate() & 3];
      return eachActiveLane(
          [&](unsigned I) { return B.CreateUnaryIntrinsic(Mode, lane(isScalarForm(), I)); });
    }
    if (is({"addsub."}))
      return eachLane([&](unsigned I) {
        return B.CreateBinOp(I % 2 ? Instruction::FAdd : Instruction::FSub, lane(0, I), lane(1, I));
      });
    if (is({"vfmaddsub."}))
      return eachLane([&](unsigned I) {
        Value *X = lane(0, I), *Y = lane(1, I), *Z = lane(2, I);
        return B.CreateFMA(X, Y, I % 2 ? Z : B.CreateFNeg(Z));
      });
    return nullptr;
  }

  Value *comparison() {
    using P = CmpInst;
    if (is({"cmp."})) {
      constexpr P::Predicate Predicates[] = {P::FCMP_OEQ, P::FCMP_OLT, P::FCMP_OLE, P::FCMP_UNO,
                                             P::FCMP_UNE, P::FCMP_UGE, P::FCMP_UGT, P::FCMP_ORD,
                                             P::FCMP_UEQ, P::FCMP_ULT, P::FCMP_ULE, P::FCMP_FALSE,
                                             P::FCMP_ONE, P::FCMP_OGE, P::FCMP_OGT, P::FCMP_TRUE};
      return eachActiveLane([&](unsigned I) {
        Value *Holds = B.CreateFCmp(Predicates[immediate() % 16], lane(0, I), lane(1, I));
        return B.CreateBitCast(B.CreateSExt(Holds, B.getIntNTy(Element->getPrimitiveSizeInBits())), Element);
      });
    }
    constexpr std::pair<StringLiteral, P::Predicate> Relations[] = {
        {"comieq", P::FCMP_OEQ}, {"comineq", P::FCMP_UNE}, {"comilt", P::FCMP_OLT},
        {"comile", P::FCMP_OLE}, {"comigt", P::FCMP_OGT},  {"comige", P::FCMP_OGE}};
    for (auto [Stem, Predicate] : Relations)
      if (Name.ltrim('u').starts_with(Stem))
        return B.CreateZExt(B.CreateFCmp(Predicate, lane(0, 0), lane(1, 0)), Element);
    return nullptr;
  }

  /// What does not fit gives the smallest integer.
  Value *toInteger(Value *X) {
    if (!is({"cvtt"}))
      X = B.CreateUnaryIntrinsic(Intrinsic::rint, X);
    APInt Smallest = APInt::getSignedMinValue(Element->getIntegerBitWidth());
    Value *Limit = ConstantFP::get(X->getType(), Smallest.roundToDouble(/*isSigned=*/false));
    Value *Fits = B.CreateFCmpOLT(B.CreateUnaryIntrinsic(Intrinsic::fabs, X), Limit);
    return B.CreateSelect(Fits, B.CreateFPToSI(X, Element), B.getInt(Smallest));
  }

  Value *conversion() {
    if (!is({"cvt"}))
      return nullptr;
    Value *Zero = Constant::getNullValue(Call.getType());
    if (Name.contains("2si"))
      return toInteger(lane(0, 0));
    if (Name.contains("2dq"))
      return build(Zero, lanesOf(argument(0)), [&](unsigned I) { return toInteger(lane(0, I)); });
    if (Name.contains("pd2") && Element->isFloatTy())
      return build(Zero, lanesOf(argument(0)),
                   [&](unsigned I) { return B.CreateFPTrunc(lane(0, I), Element); });
    if (is({"cvtsd2ss"}))
      return B.CreateInsertElement(argument(0), B.CreateFPTrunc(lane(1, 0), Element), uint64_t{0});
    return nullptr;
  }

  Value *horizontal() {
    if (is({"hadd.", "hsub.", "phadd.w", "phadd.d", "phsub.w", "phsub.d"})) {
      bool Adds = Name.contains("add");
      auto Operation = Element->isIntegerTy() ? (Adds ? Instruction::Add : Instruction::Sub)
                                              : (Adds ? Instruction::FAdd : Instruction::FSub);
      return eachLane([&, Width = lanesPerHalf()](unsigned I) {
        unsigned Source = I % Width >= Width / 2, First = I / Width * Width + I * 2 % Width;
        return B.CreateBinOp(Operation, lane(Source, First), lane(Source, First + 1));
      });
    }
    if (is({"dpp", "dp."}))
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
    return nullptr;
  }

  /// A count past the width shifts everything out.
  Value *shift() {
    if (!is({"psll", "psrl", "psra"}))
      return nullptr;
    auto Operation = is({"psll"}) ? Instruction::Shl : is({"psrl"}) ? Instruction::LShr : Instruction::AShr;
    char Form = Name[4];
    return eachLane([&](unsigned I) {
      Value *Count =
          Form == 'i' ? argument(1)
          : Form == 'v'
              ? lane(1, I)
              : B.CreateExtractElement(B.CreateBitCast(argument(1), FixedVectorType::get(B.getInt64Ty(), 2)),
                                       uint64_t{0});
      Value *Last = ConstantInt::get(Count->getType(), Element->getIntegerBitWidth() - 1);
      Value *Clamped = B.CreateZExtOrTrunc(B.CreateBinaryIntrinsic(Intrinsic::umin, Count, Last), Element);
      Value *Shifted = B.CreateBinOp(Operation, lane(0, I), Clamped);
      return Operation == Instruction::AShr
                 ? Shifted
                 : B.CreateSelect(B.CreateICmpULE(Count, Last), Shifted, ConstantInt::get(Element, 0));
    });
  }

  Value *integer() {
    auto Wide = [&](unsigned Index, unsigned Lane, bool IsSigned) {
      return B.CreateIntCast(lane(Index, Lane), B.getInt32Ty(), IsSigned);
    };
    auto Product = [&](unsigned Lane, bool IsSigned) {
      return B.CreateMul(Wide(0, Lane, IsSigned), Wide(1, Lane, IsSigned));
    };
    if (is({"packss", "packus"}))
      return eachLane([&, Width = lanesPerHalf()](unsigned I) {
        int64_t Range = int64_t{1} << Element->getIntegerBitWidth(), Low = is({"packss"}) ? -Range / 2 : 0;
        Value *X = Wide(I % Width >= Width / 2, I / Width * (Width / 2) + I % (Width / 2), true);
        X = B.CreateBinaryIntrinsic(Intrinsic::smax, X, ConstantInt::getSigned(X->getType(), Low));
        return B.CreateTrunc(B.CreateBinaryIntrinsic(Intrinsic::smin, X, B.getInt32(Low + Range - 1)),
                             Element);
      });
    if (is({"pmadd.wd"}))
      return eachLane(
          [&](unsigned I) { return B.CreateAdd(Product(2 * I, true), Product(2 * I + 1, true)); });
    if (is({"pmulh.", "pmulhu."}))
      return eachLane(
          [&](unsigned I) { return B.CreateTrunc(B.CreateLShr(Product(I, is({"pmulh."})), 16), Element); });
    if (is({"pavg."}))
      return eachLane([&](unsigned I) {
        Value *Sum = B.CreateAdd(B.CreateAdd(Wide(0, I, false), Wide(1, I, false)), B.getInt32(1));
        return B.CreateTrunc(B.CreateLShr(Sum, 1), Element);
      });
    if (is({"psad.bw"}))
      return eachLane([&](unsigned I) {
        Value *Sum = B.getInt32(0);
        for (unsigned Byte = 8 * I; Byte < 8 * I + 8; ++Byte) {
          Value *Difference = B.CreateSub(Wide(0, Byte, false), Wide(1, Byte, false));
          Sum = B.CreateAdd(Sum, B.CreateBinaryIntrinsic(Intrinsic::abs, Difference, B.getFalse()));
        }
        return B.CreateZExt(Sum, Element);
      });
    return nullptr;
  }

  Value *selection() {
    auto Pick = [&](unsigned I, unsigned Width, Value *Index) {
      Index = B.CreateAnd(B.CreateZExtOrTrunc(Index, B.getInt32Ty()), Width - 1);
      return B.CreateExtractElement(argument(0), B.CreateAdd(Index, B.getInt32(I / Width * Width)));
    };
    if (is({"blendv", "pblendvb"}))
      return eachLane([&](unsigned I) { return B.CreateSelect(signOf(lane(2, I)), lane(1, I), lane(0, I)); });
    if (is({"pshuf.b"}))
      return eachLane([&](unsigned I) {
        return B.CreateSelect(signOf(lane(1, I)), B.getInt8(0), Pick(I, 16, lane(1, I)));
      });
    if (is({"vpermilvar."}))
      return eachLane([&](unsigned I) {
        return Pick(I, lanesPerHalf(), B.CreateLShr(lane(1, I), Element->isDoubleTy()));
      });
    if (is({"permd", "permps"}))
      return eachLane([&](unsigned I) { return Pick(I, lanesOf(&Call), lane(1, I)); });
    if (is({"insertps"}))
      return eachLane([&](unsigned I) -> Value * {
        if (immediate() >> I & 1)
          return ConstantFP::getZero(Element);
        return I == (immediate() >> 4 & 3) ? lane(1, immediate() >> 6) : lane(0, I);
      });
    return nullptr;
  }

  Value *signBits(unsigned Index) {
    Value *Bits = B.getInt32(0);
    for (unsigned Lane = 0; Lane < lanesOf(argument(Index)); ++Lane)
      Bits = B.CreateOr(Bits, B.CreateShl(B.CreateZExt(signOf(lane(Index, Lane)), B.getInt32Ty()), Lane));
    return Bits;
  }

  Value *bitTest() {
    if (is({"movmsk.", "pmovmskb"}))
      return signBits(0);
    if (!is({"ptest", "vtest"}))
      return nullptr;
    Value *X = is({"vtest"}) ? signBits(0) : argument(0), *Y = is({"vtest"}) ? signBits(1) : argument(1);
    auto IsZero = [&](Value *V) {
      return B.CreateIsNull(V->getType()->isVectorTy() ? B.CreateOrReduce(V) : V);
    };
    Value *Disjoint = IsZero(B.CreateAnd(X, Y)), *Contained = IsZero(B.CreateAnd(B.CreateNot(X), Y));
    char Flag = Name[5];
    return B.CreateZExt(Flag == 'z'   ? Disjoint
                        : Flag == 'c' ? Contained
                                      : B.CreateNot(B.CreateOr(Disjoint, Contained)),
                        Element);
  }

  CallInst &Call;
  StringRef Name;
  IRBuilder<> B;
  Type *Element;
};

void lowerIntrinsic(CallInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  if (!Name.consume_front("llvm.x86."))
    return;
  auto [Set, Operation] = Name.split('.');
  // AVX-512 has the same names with masks and rounding modes.
  if (!is_contained({"sse", "sse2", "sse3", "ssse3", "sse41", "avx", "avx2", "fma"}, Set))
    return;
  if (!Operation.consume_back(".128"))
    Operation.consume_back(".256");
  if (Value *Result = IntrinsicLowering(Call, Operation).run()) {
    if (!Call.getType()->isVoidTy())
      Call.replaceAllUsesWith(Result);
    Call.eraseFromParent();
  }
}

} // namespace

void lowerX86Intrinsics(Module &M) {
  for (Function &F : M) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (Call && Call->isInlineAsm())
        lowerX86Assembly(*Call);
      else if (Call && Call->getIntrinsicID())
        lowerIntrinsic(*Call);
    }
  }
}

} // namespace kernelc
