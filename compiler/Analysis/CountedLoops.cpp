// Finds the loops whose index moves towards a fixed bound, and the accesses in them that walk along a row.
#include "Analysis/CountedLoops.h"

#include "Analysis/Variance.h"
#include "IR/IRHelpers.h"
#include "Support/DiagnosticTable.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr unsigned MaxUnrolledSize = 256; ///< In instructions.
constexpr unsigned MaxAddedSize = 3000;   ///< To an entry. More would cost seconds in the driver's compiler.
constexpr unsigned MaxWidth = 16;
constexpr unsigned NarrowWidth = 4;

/// The low zero bits of a value, if the integer parameters in it, which go to `Assumed`, have two.
unsigned countZeroBits(const SCEV *S, ScalarEvolution &Evolution, SmallSetVector<Value *, 2> &Assumed) {
  const unsigned Known = Evolution.getMinTrailingZeros(S);
  if (Known >= 4)
    return Known;
  if (const auto *Leaf = dyn_cast<SCEVUnknown>(S);
      Leaf && isa<Argument>(Leaf->getValue()) && S->getType()->isIntegerTy()) {
    Assumed.insert(Leaf->getValue());
    return 2;
  }
  if (!isa<SCEVMulExpr, SCEVAddExpr, SCEVAddRecExpr, SCEVCastExpr>(S))
    return Known;
  unsigned Bits = isa<SCEVMulExpr>(S) ? 0 : UINT_MAX;
  for (const SCEV *Operand : S->operands()) {
    const unsigned Own = countZeroBits(Operand, Evolution, Assumed);
    Bits = isa<SCEVMulExpr>(S) ? Bits + Own : std::min(Bits, Own);
  }
  return Bits;
}

void findRows(const Loop &L, ScalarEvolution &Evolution, CountedLoop &Found) {
  for (Instruction &I : *L.getHeader()) {
    Value *Address = getLoadStorePointerOperand(&I);
    const auto *Walk = Address ? dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Address)) : nullptr;
    if (!Walk || Walk->getLoop() != &L || !Walk->isAffine())
      continue;
    const auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(Evolution));
    const std::uint64_t Size = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
    if (!Step || Step->getAPInt() != Size || (Size != 4 && Size != 8))
      continue;
    Row Added{&I, Walk->getStart(), unsigned(Found.Rows.size()), 0, false};
    for (const Row &Other : Found.Rows) {
      const auto *Gap = Other.Start->getType() == Added.Start->getType()
                            ? dyn_cast<SCEVConstant>(Evolution.getMinusSCEV(Added.Start, Other.Start))
                            : nullptr;
      if (Gap && Gap->getAPInt().isSignedIntN(8))
        Added = {&I, Added.Start, Other.Leader, Other.Offset + Gap->getAPInt().getSExtValue(),
                 Other.IsAligned};
    }
    if (SmallSetVector<Value *, 2> Assumed;
        Added.Leader == Found.Rows.size() && countZeroBits(Added.Start, Evolution, Assumed) >= 4) {
      Added.IsAligned = true;
      Found.Strides.insert_range(Assumed);
    }
    Found.Rows.push_back(Added);
  }
}

/// How many iterations to run at once, or why only one.
Expected<unsigned> chooseWidth(const Loop &L) {
  unsigned Size = 0;
  bool Loads = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallInst>(&I);
      if (Call && (!isa<IntrinsicInst>(Call) || Call->isConvergent()))
        return createStringError(diag::LoopHoldsCall());
      Loads |= isa<LoadInst>(I) && !I.isAtomic() && !I.isVolatile();
      Size += !isa<PHINode, CastInst, GetElementPtrInst>(I);
    }
  const unsigned Width = std::min(MaxWidth, bit_floor(MaxUnrolledSize / Size));
  // Nothing moves across an early exit, so there the only gain is the counting, which a long loop hardly
  // notices.
  const bool EndsEarly = !L.getExitingBlock();
  if (Width < (EndsEarly ? MaxWidth : NarrowWidth))
    return createStringError(diag::LoopIsLong());
  if (!EndsEarly && !Loads)
    return createStringError(diag::LoopLoadsNothing());
  return EndsEarly ? MaxWidth / 2 : Width;
}

/// Turns `while (i < n && more)`, which LLVM makes one branch, back into two, with the count last.
void separateExitTests(Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
  using namespace PatternMatch;
  BasicBlock *Latch = L.getLoopLatch();
  auto *Branch = Latch && L.isInnermost() ? dyn_cast<BranchInst>(Latch->getTerminator()) : nullptr;
  if (!Branch || !Branch->isConditional() || !L.isLoopExiting(Latch))
    return;
  const unsigned Stays = Branch->getSuccessor(0) == L.getHeader() ? 0 : 1;
  Value *Count = nullptr;
  Value *Other = nullptr;
  const auto Counts =
      m_CombineAnd(m_Value(Count), m_c_ICmp(m_Add(class_match<PHINode>(), m_ConstantInt()), m_Value()));
  if (!(Stays == 0 ? match(Branch->getCondition(), m_c_LogicalAnd(Counts, m_Value(Other)))
                   : match(Branch->getCondition(), m_c_LogicalOr(Counts, m_Value(Other)))))
    return;
  BasicBlock *Last = SplitBlock(Latch, Branch, &Dominators, &Loops);
  BasicBlock *Exit = Branch->getSuccessor(1 - Stays);
  Branch->setCondition(Count);
  IRBuilder<> B(Latch->getTerminator());
  B.CreateCondBr(B.CreateFreeze(Other), Stays == 0 ? Last : Exit, Stays == 0 ? Exit : Last);
  Latch->back().eraseFromParent();
  for (PHINode &Result : Exit->phis())
    Result.addIncoming(Result.getIncomingValueForBlock(Last), Latch);
  Dominators.insertEdge(Latch, Exit);
}

/// Nothing, unless the index moves towards a fixed bound.
std::optional<CountedLoop> examine(Loop &L, unsigned Width, ScalarEvolution &Evolution) {
  BasicBlock *Latch = L.getLoopLatch();
  if (!L.isLoopSimplifyForm() || !L.isLoopExiting(Latch))
    return std::nullopt;
  const ICmpInst *Test = L.getLatchCmpInst();
  if (!Test)
    return std::nullopt;

  const bool ContinuesIfTrue = Latch->getTerminator()->getSuccessor(0) == L.getHeader();
  CmpInst::Predicate Continues = ContinuesIfTrue ? Test->getPredicate() : Test->getInversePredicate();
  auto AsInteger = [&](Value *V) {
    const SCEV *S = Evolution.getSCEV(V);
    return V->getType()->isPointerTy() ? Evolution.getLosslessPtrToIntExpr(S) : S;
  };
  const SCEV *Left = AsInteger(Test->getOperand(0));
  const SCEV *Bound = AsInteger(Test->getOperand(1));
  if (isa<SCEVCouldNotCompute>(Left) || isa<SCEVCouldNotCompute>(Bound))
    return std::nullopt;
  if (Evolution.isLoopInvariant(Left, &L)) {
    std::swap(Left, Bound);
    Continues = CmpInst::getSwappedPredicate(Continues);
  }
  const auto *Index = dyn_cast<SCEVAddRecExpr>(Left);
  if (!Index || Index->getLoop() != &L || !Index->isAffine() || !Evolution.isLoopInvariant(Bound, &L) ||
      Evolution.getTypeSizeInBits(Bound->getType()) < 32 ||
      (Continues != CmpInst::ICMP_NE && !ICmpInst::isLT(Continues) && !ICmpInst::isLE(Continues)))
    return std::nullopt;

  const SCEV *Step = Index->getStepRecurrence(Evolution);
  Instruction *At = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(Evolution, "unroll");
  if (Evolution.isKnownNonPositive(Step) ||
      !all_of(std::array{Index->getStart(), Bound, Step},
              [&](const SCEV *S) { return Expander.isSafeToExpandAt(S, At); }))
    return std::nullopt;
  // Unless the step is a constant, each copy's address takes registers of its own.
  if (!isa<SCEVConstant>(Step))
    Width = std::min(Width, isa<SCEVConstant>(Bound) ? NarrowWidth : MaxWidth / 2);
  IRBuilder<> B(At);
  auto Expand = [&](const SCEV *S) { return Expander.expandCodeFor(S, S->getType(), At); };
  CountedLoop Found{SmallVector<BasicBlock *>(L.blocks()), At->getParent(), L.getHeader(), Latch, Width};
  const SCEV *Passes = Evolution.getExitCount(&L, Latch);
  const bool StepsByOne = Step->isOne() && !ICmpInst::isLE(Continues);
  if (!StepsByOne && isa<SCEVConstant>(Step) && !isa<SCEVCouldNotCompute>(Passes) &&
      Expander.isSafeToExpandAt(Passes, At)) {
    Found.Distance = Expand(Passes);
    Found.Step = ConstantInt::get(Passes->getType(), 1);
    Found.IsDistanceExact = true;
  } else {
    Value *First = Expand(Index->getStart());
    Value *End = Expand(Bound);
    Value *IsBefore = B.CreateICmp(Continues, First, End);
    Found.Distance =
        B.CreateSelect(IsBefore, B.CreateSub(End, First), Constant::getNullValue(End->getType()));
    Found.Step = Expand(Step);
    Found.IsDistanceExact = StepsByOne;
  }
  Found.EndsEarly = !L.getExitingBlock();
  if (!Found.EndsEarly)
    findRows(L, Evolution, Found);
  return Found;
}

/// Whether the threads of a warp may have different numbers of iterations before them, as in the rows of a
/// sparse matrix.
bool hasLengthOfItsOwn(const Loop &L, const Variance &Differences, ScalarEvolution &Evolution) {
  const SCEV *Passes = L.getLoopLatch() && L.isLoopExiting(L.getLoopLatch())
                           ? Evolution.getExitCount(&L, L.getLoopLatch())
                           : Evolution.getCouldNotCompute();
  return !isa<SCEVCouldNotCompute>(Passes) && SCEVExprContains(Passes, [&](const SCEV *Part) {
    return isa<SCEVUnknown>(Part) && Differences.Values.contains(cast<SCEVUnknown>(Part)->getValue());
  });
}

Expected<CountedLoop> choose(Loop &L, std::size_t AddedSoFar, const Variance &Differences,
                             ScalarEvolution &Evolution) {
  if (AddedSoFar >= MaxAddedSize)
    return createStringError(diag::NoRoomForLoop());
  Expected<unsigned> Width = chooseWidth(L);
  if (!Width)
    return Width.takeError();
  // The warp would run the wide copy for some threads and then the loop for the others, and gain only
  // counting.
  if (!L.getExitingBlock() && hasLengthOfItsOwn(L, Differences, Evolution))
    return createStringError(diag::LoopLengthsDiffer());
  if (std::optional<CountedLoop> Found = examine(L, *Width, Evolution))
    return std::move(*Found);
  return createStringError(diag::LoopHasNoBound());
}

/// Lines are known only with -g.
std::string nameOf(const Loop &L) {
  const DebugLoc Start = L.getStartLoc();
  return Start && Start.getLine() ? "the loop at line " + std::to_string(Start.getLine())
                                  : "a loop at depth " + std::to_string(L.getLoopDepth());
}

} // namespace

SmallVector<CountedLoop, 0> findCountedLoops(Function &F, SmallVectorImpl<std::string> *Refusals) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder())
    separateExitTests(*L, Dominators, Loops);
  const TargetLibraryInfoImpl Library(F.getParent()->getTargetTriple());
  TargetLibraryInfo LibraryHere(Library);
  AssumptionCache Assumptions(F);
  ScalarEvolution Evolution(F, LibraryHere, Assumptions, Dominators, Loops);
  for (Loop *Outermost : to_vector(Loops))
    simplifyLoop(Outermost, &Dominators, &Loops, &Evolution, &Assumptions, nullptr, false);
  for (Loop *Outermost : Loops)
    formLCSSARecursively(*Outermost, Dominators, &Loops, &Evolution);
  // The deepest loops run most often, so they get the room first.
  auto Order = Loops.getLoopsInPreorder();
  std::ranges::sort(Order, std::greater(), &Loop::getLoopDepth);
  SmallVector<CountedLoop, 0> Chosen;
  std::size_t Added = 0;
  const Variance Differences = findVariance(F, Intrinsic::nvvm_read_ptx_sreg_tid_x);
  for (Loop *L : Order) {
    if (!L->isInnermost() || hasUnrollTransformation(L) != TM_Unspecified ||
        getBooleanLoopAttribute(L->getOutermostLoop(), SeldomRun))
      continue;
    Expected<CountedLoop> Found = choose(*L, Added, Differences, Evolution);
    if (!Found) {
      const std::string Reason = toString(Found.takeError());
      if (Refusals)
        Refusals->push_back("no wide unrolling of " + nameOf(*L) + ": " + Reason);
      continue;
    }
    for (const BasicBlock *Block : Found->Blocks)
      Added += 2 * Block->size() * Found->Width;
    Chosen.push_back(std::move(*Found));
  }
  return Chosen;
}

} // namespace kernelc
