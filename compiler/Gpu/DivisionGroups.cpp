// The driver's compiler expands a division or a square root to a few instructions that are exact for ordinary
// operands, and a branch for all others. Nothing moves across that branch, so the iterations of an unrolled
// loop wait for each other. Here a stretch of code without side effects runs those same instructions without
// branches, and notes whether all operands were ordinary:
//
//     the stretch, with the short forms
//     if (an operand was not ordinary)
//       the stretch again, as it was
//
// So results keep their bits. The reciprocal of a divisor that the loop does not change is computed before
// it.
#include "Gpu/DivisionGroups.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {
namespace {

constexpr std::size_t MaxSizePerOperation = 48; ///< In instructions. Rarer operations are not worth a copy.
constexpr std::size_t MaxAddedSize = 3000;      ///< To one function.

/// From here on, a quotient is normal and its remainder is exact.
constexpr double SmallestOrdinary = 0x1p-96;
constexpr double SmallestOrdinaryRoot = 0x1p-48;

bool hasShortForm(const Instruction &I) {
  const bool IsExact = I.getType()->isFloatTy() && isa<FPMathOperator>(I) && !I.getFastMathFlags().any();
  return IsExact &&
         (I.getOpcode() == Instruction::FDiv || match(&I, m_Intrinsic<Intrinsic::nvvm_sqrt_rn_f>()));
}

/// Code that can run twice, and that can do no harm with a wrong quotient.
struct Stretch {
  SmallVector<Instruction *, 0> Code;
  SmallPtrSet<const Value *, 16> MayBeWrong;
  std::size_t Operations = 0;

  bool tryToAppend(Instruction &I) {
    const bool IsAffected =
        any_of(I.operand_values(), [&](const Value *V) { return MayBeWrong.contains(V); });
    const bool IsConvergent = isa<CallBase>(I) && cast<CallBase>(I).isConvergent();
    if (isa<PHINode, AllocaInst>(I) || I.isTerminator() || I.mayHaveSideEffects() || IsConvergent ||
        (IsAffected && !hasShortForm(I) && (isa<LoadInst>(I) || !isSafeToSpeculativelyExecute(&I))))
      return false;
    if (IsAffected || hasShortForm(I))
      MayBeWrong.insert(&I);
    Operations += hasShortForm(I);
    Code.push_back(&I);
    return true;
  }
};

/// What all divisions by one value share.
struct Divisor {
  Value *Magnitude;
  Value *Sign; ///< 1 or -1.
  Value *Reciprocal;
  Value *Threshold; ///< The rank of the smallest ordinary dividend, but for zero.
  Value *IsOrdinary;
};

Value *magnitude(IRBuilderBase &B, Value *X) {
  if (const auto *Known = dyn_cast<ConstantFP>(X))
    return ConstantFP::get(X->getType(), abs(Known->getValueAPF()));
  return B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
}

Value *number(IRBuilderBase &B, double X) { return ConstantFP::get(B.getFloatTy(), X); }

/// Correctly rounded if `X` and the result are normal. Otherwise zero or a NaN.
Value *reciprocal(IRBuilderBase &B, Value *X) {
  // The runtime compares no entries of a kernel that approximates a constant.
  if (auto *Known = dyn_cast<ConstantFP>(X)) {
    auto *Exact = cast<Constant>(B.CreateFDiv(number(B, 1), Known));
    return Known->isNormalFP() && Exact->isNormalFP() ? Exact : number(B, 0);
  }
  Value *Estimate = B.CreateIntrinsic(B.getFloatTy(), Intrinsic::nvvm_rcp_approx_ftz_f, X);
  return B.CreateFMA(Estimate, B.CreateFMA(B.CreateFNeg(X), Estimate, number(B, 1)), Estimate);
}

/// An unsigned number that grows with the magnitude, but is largest for zero.
Value *rank(IRBuilderBase &B, Value *X) {
  return B.CreateSub(B.CreateShl(B.CreateBitCast(X, B.getInt32Ty()), 1), B.getInt32(1));
}

Divisor prepare(IRBuilderBase &B, Value *Signed) {
  Value *Magnitude = magnitude(B, Signed);
  Value *Reciprocal = reciprocal(B, Magnitude);
  Value *Smallest = B.CreateFMul(B.CreateMaxNum(Magnitude, number(B, 1)), number(B, SmallestOrdinary));
  return {Magnitude, B.CreateCopySign(number(B, 1), Signed), Reciprocal, rank(B, Smallest),
          B.CreateFCmpOGT(Reciprocal, number(B, 0))};
}

/// Replaces the operations of one stretch, in order.
class ShortForms {
public:
  explicit ShortForms(const Loop &Around) : Around(Around), B(Around.getHeader()->getContext()) {}

  void replace(Instruction &Operation) {
    B.SetInsertPoint(&Operation);
    Value *X = Operation.getOperand(0);
    Value *Y = Operation.getOperand(1);
    Operation.replaceAllUsesWith(isa<CallInst>(Operation) ? root(X)
                                 : Around.isLoopInvariant(Y) && Around.getLoopPredecessor()
                                     ? divideByInvariant(X, Y)
                                     : divide(X, Y));
    Operation.eraseFromParent();
  }

  Value *allWereOrdinary() const { return AllOrdinary; }

private:
  /// A condition may be poison where the result goes unused, which must not hide that another one is false.
  void require(Value *Condition) {
    Condition = B.CreateFreeze(Condition);
    AllOrdinary = AllOrdinary ? B.CreateAnd(AllOrdinary, Condition) : Condition;
  }

  /// This also fails for a NaN, which is what an overflow or an infinite operand leads to.
  void requireAtLeast(Value *X, double Least) { require(B.CreateFCmpOGE(X, number(B, Least))); }

  Value *root(Value *X) {
    Value *Inverse = B.CreateIntrinsic(B.getFloatTy(), Intrinsic::nvvm_rsqrt_approx_ftz_f, X);
    Value *Estimate = B.CreateFMul(X, Inverse);
    Value *Rest = B.CreateFMA(B.CreateFNeg(Estimate), Estimate, X);
    Value *Root = B.CreateFMA(Rest, B.CreateFMul(Inverse, number(B, 0.5)), Estimate);
    requireAtLeast(Root, SmallestOrdinaryRoot);
    return Root;
  }

  /// In this form, a zero keeps its sign if `Y` is positive.
  Value *quotient(Value *X, Value *Y, Value *Reciprocal) {
    Value *Estimate = B.CreateFMul(X, Reciprocal);
    return B.CreateFMA(B.CreateFNeg(B.CreateFMA(Y, Estimate, B.CreateFNeg(X))), Reciprocal, Estimate);
  }

  Value *divide(Value *X, Value *Y) {
    Value *Result = reciprocal(B, Y);
    if (!match(X, m_FPOne())) {
      Result = quotient(X, Y, Result);
      requireAtLeast(magnitude(B, X), SmallestOrdinary);
    }
    requireAtLeast(magnitude(B, Result), SmallestOrdinary);
    return Result;
  }

  /// There are instructions to spare here, so a dividend of zero counts as ordinary.
  Value *divideByInvariant(Value *X, Value *Y) {
    if (!Divisors.contains(Y)) {
      IRBuilder<> Before(Around.getLoopPredecessor()->getTerminator());
      require((Divisors[Y] = prepare(Before, Y)).IsOrdinary);
    }
    const Divisor &By = Divisors[Y];
    Value *Result = quotient(B.CreateFMul(X, By.Sign), By.Magnitude, By.Reciprocal);
    require(B.CreateICmpUGE(rank(B, X), By.Threshold));
    require(B.CreateFCmpORD(Result, Result));
    return Result;
  }

  const Loop &Around;
  IRBuilder<> B;
  Value *AllOrdinary = nullptr;
  DenseMap<Value *, Divisor> Divisors;
};

/// The same value, where `Never` is false. Compilers that could see that would have the second run of a
/// stretch reuse what the first has computed, and hold a register for each of those values.
Value *conceal(IRBuilderBase &B, Value *V, Value *Never) {
  const bool IsWide = V->getType()->isPointerTy() || V->getType()->getScalarSizeInBits() == 64;
  if (V->getType()->isVectorTy() || (!IsWide && V->getType()->getScalarSizeInBits() != 32))
    return V;
  Type *Bits = B.getIntNTy(IsWide ? 64 : 32);
  CallInst *Same = B.CreateCall(InlineAsm::get(FunctionType::get(Bits, {Bits, B.getInt1Ty()}, false),
                                               IsWide ? "selp.b64 $0, 0, $1, $2;" : "selp.b32 $0, 0, $1, $2;",
                                               IsWide ? "=l,l,b" : "=r,r,b", /*hasSideEffects=*/true),
                                {B.CreateBitOrPointerCast(V, Bits), Never});
  return B.CreateBitOrPointerCast(Same, V->getType());
}

void concealInputs(BasicBlock &Block, Value *Never) {
  IRBuilder<> B(&Block.front());
  DenseMap<Value *, Value *> Concealed;
  for (Instruction *I : to_vector(make_pointer_range(Block)))
    for (Use &Operand : I->operands()) {
      const auto *Source = dyn_cast<Instruction>(Operand);
      if (!Source || Source->getParent() == &Block)
        continue;
      Value *&Same = Concealed[Operand];
      Operand = Same = Same ? Same : conceal(B, Operand, Never);
    }
}

void group(ArrayRef<Instruction *> Code, LoopInfo &Loops) {
  auto SplitAt = [&](Instruction *I) {
    return SplitBlock(I->getParent(), I, static_cast<DominatorTree *>(nullptr), &Loops);
  };
  BasicBlock *Fast = SplitAt(Code.front());
  BasicBlock *After = SplitAt(Code.back()->getNextNode());
  ValueToValueMapTy Copies;
  BasicBlock *Exact = CloneBasicBlock(Fast, Copies, "", Fast->getParent());
  remapInstructionsInBlocks(Exact, Copies);
  Loop &Around = *Loops.getLoopFor(Fast);
  Around.addBasicBlockToLoop(Exact, Loops);

  IRBuilder<> B(&After->front());
  for (Instruction *I : Code) {
    if (!I->isUsedOutsideOfBlock(Fast))
      continue;
    PHINode *Either = B.CreatePHI(I->getType(), 2);
    I->replaceUsesOutsideBlock(Either, Fast);
    Either->addIncoming(I, Fast);
    Either->addIncoming(Copies[I], Exact);
  }
  ShortForms Forms(Around);
  for (Instruction *I : Code)
    if (hasShortForm(*I))
      Forms.replace(*I);
  Value *IsDone = Forms.allWereOrdinary();
  ReplaceInstWithInst(Fast->getTerminator(), BranchInst::Create(After, Exact, IsDone));
  concealInputs(*Exact, IsDone);
}

} // namespace

void groupDivisions(Function &F) {
  if (F.getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE() ||
      F.getFnAttribute("no-nans-fp-math").getValueAsBool())
    return;
  const DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  std::vector<Stretch> Stretches;
  for (BasicBlock &Block : F) {
    if (!Loops.getLoopFor(&Block))
      continue;
    Stretch Current;
    for (Instruction &I : Block) {
      if (Current.tryToAppend(I))
        continue;
      if (Current.Operations > 1 && Current.Code.size() <= MaxSizePerOperation * Current.Operations)
        Stretches.push_back(std::move(Current));
      Current = {};
    }
  }
  std::size_t Added = 0;
  for (const Stretch &Each : Stretches)
    if ((Added += Each.Code.size()) <= MaxAddedSize)
      group(Each.Code, Loops);
}

} // namespace kernelc
