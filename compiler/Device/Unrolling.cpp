// LLVM unrolls a loop of run-time length only if it can count the iterations, which takes a division for a
// grid-stride loop and is impossible if the index may wrap. Here a loop instead tracks the distance from its
// index to its bound. Wide copies run while that distance shows that they fit, and the loop itself does the
// rest:
//
//     while (distance > 14 * step) { 16 iterations }
//     while (distance >  2 * step) {  4 iterations }
//     the original loop
//
// A loop along a row of a matrix gets one more wide copy in front, with 16-byte accesses, for when the
// parameters that place the row are multiples of four. A loop that can also end early keeps those tests in
// each copy, and saves the others.
//
// Operations keep their order, so results keep their bits.
#include "Device/Unrolling.h"

#include "Device/IRHelpers.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr unsigned MaxUnrolledSize = 256; ///< In instructions.
constexpr unsigned MaxWidth = 16;
constexpr unsigned NarrowWidth = 4;

/// An access that steps through memory one element at a time.
struct Row {
  Instruction *Access;
  const SCEV *Start;
  unsigned Leader;     ///< The first row that starts a constant distance away, which may be this one,
  std::int64_t Offset; ///< and that distance.
  bool IsAligned;      ///< The leader starts on 16 bytes, if the loop's `Strides` are multiples of four.
};

struct Candidate {
  SmallVector<BasicBlock *> Blocks;
  BasicBlock *Before;
  BasicBlock *Header;
  BasicBlock *Latch;
  unsigned Width;
  Value *Distance; ///< From the index, as the first exit test sees it, to the bound; zero if it is past.
  Value *Step;
  SmallVector<Row> Rows = {};
  SmallSetVector<Value *, 2> Strides = {};
};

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

void findRows(const Loop &L, ScalarEvolution &Evolution, Candidate &Found) {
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

/// How many iterations to run at once, or zero.
unsigned chooseWidth(const Loop &L) {
  unsigned Size = 0;
  bool Loads = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallInst>(&I);
      if (Call && (!isa<IntrinsicInst>(Call) || Call->isConvergent()))
        return 0;
      Loads |= isa<LoadInst>(I) && !I.isAtomic() && !I.isVolatile();
      Size += !isa<PHINode, CastInst, GetElementPtrInst>(I);
    }
  const unsigned Width = std::min(MaxWidth, bit_floor(MaxUnrolledSize / Size));
  // Nothing moves across an early exit, so there the only gain is the counting, which a long loop hardly
  // notices.
  if (!L.getExitingBlock())
    return Width == MaxWidth ? MaxWidth / 2 : 0;
  return Loads && Width >= NarrowWidth ? Width : 0;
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

std::optional<Candidate> examine(Loop &L, ScalarEvolution &Evolution) {
  BasicBlock *Latch = L.getLoopLatch();
  if (!L.isInnermost() || !L.isLoopSimplifyForm() || !L.isLoopExiting(Latch) ||
      hasUnrollTransformation(&L) != TM_Unspecified ||
      getBooleanLoopAttribute(L.getOutermostLoop(), SeldomRun))
    return std::nullopt;
  const ICmpInst *Test = L.getLatchCmpInst();
  unsigned Width = chooseWidth(L);
  if (!Test || !Width)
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
  Value *First = Expand(Index->getStart());
  Value *End = Expand(Bound);
  Value *IsBefore = B.CreateICmp(Continues, First, End);
  Value *Distance = B.CreateSelect(IsBefore, B.CreateSub(End, First), Constant::getNullValue(End->getType()));
  Candidate Found{SmallVector<BasicBlock *>(L.blocks()),
                  At->getParent(),
                  L.getHeader(),
                  Latch,
                  Width,
                  Distance,
                  Expand(Step)};
  if (L.getExitingBlock())
    findRows(L, Evolution, Found);
  return Found;
}

/// `Step * Count`, or the largest value if that would wrap.
Value *times(IRBuilderBase &B, Value *Step, unsigned Count) {
  const APInt Largest = APInt::getMaxValue(Step->getType()->getIntegerBitWidth());
  Value *Fits = B.CreateICmpULE(Step, B.getInt(Largest.udiv(Count)));
  return B.CreateSelect(Fits, B.CreateMul(Step, ConstantInt::get(Step->getType(), Count)), B.getInt(Largest));
}

constexpr StringLiteral NoRuntimeUnrolling = "llvm.loop.unroll.runtime.disable";

/// Addresses a copy from its leader's first address, which shows later passes which accesses are neighbours
/// and which are the same.
void placeInRow(Instruction &Access, std::int64_t Offset, bool IsAligned, Value *&Start) {
  Use &Address = Access.getOperandUse(isa<StoreInst>(Access) ? 1 : 0);
  IRBuilder<> B(&Access);
  Start = Start ? Start : Address.get();
  Address = B.CreatePtrAdd(Start, B.getInt64(Offset));
  if (IsAligned)
    setLoadStoreAlignment(&Access, commonAlignment(Align(16), Offset));
}

/// Puts a loop of `Width` iterations at a time between `L.Before` and the header, and becomes `L.Before`.
void addWideLoop(Candidate &L, unsigned Width, bool AlignsRows) {
  Function &F = *L.Header->getParent();
  IRBuilder<> B(L.Before->getTerminator());
  Value *Needed = times(B, L.Step, Width - 2);
  Value *Covered = times(B, L.Step, Width);
  BasicBlock *Check = BasicBlock::Create(F.getContext(), "", &F, L.Header);
  BasicBlock *Rest = BasicBlock::Create(F.getContext(), "", &F, L.Header);
  L.Before->getTerminator()->setSuccessor(0, Check);
  IRBuilder<>(Rest).CreateBr(L.Header);

  B.SetInsertPoint(Check);
  SmallVector<PHINode *> Carried;
  for (PHINode &Original : L.Header->phis()) {
    const int Entry = Original.getBasicBlockIndex(L.Before);
    Carried.emplace_back(B.CreatePHI(Original.getType(), 2))
        ->addIncoming(Original.getIncomingValue(Entry), L.Before);
    Original.setIncomingBlock(Entry, Rest);
    Original.setIncomingValue(Entry, Carried.back());
  }
  PHINode *Distance = B.CreatePHI(L.Distance->getType(), 2);
  Distance->addIncoming(L.Distance, L.Before);
  Value *Runs = B.CreateICmpUGT(Distance, Needed);
  if (AlignsRows)
    for (Value *Stride : L.Strides)
      Runs = B.CreateAnd(Runs, B.CreateIsNull(B.CreateAnd(Stride, 3)));
  BranchInst *Previous = B.CreateCondBr(Runs, L.Header, Rest);

  SmallVector<Value *> RowStarts(L.Rows.size());
  SmallVector<Value *> Current(Carried.begin(), Carried.end());
  for (unsigned Iteration = 0; Iteration < Width; ++Iteration) {
    ValueToValueMapTy Copies;
    SmallVector<BasicBlock *> Blocks;
    for (BasicBlock *Block : L.Blocks)
      Copies[Block] = Blocks.emplace_back(CloneBasicBlock(Block, Copies, "", &F));
    for (auto [Original, Now] : zip(L.Header->phis(), Current)) {
      auto *Copy = cast<Instruction>(Copies[&Original]);
      Copies[&Original] = Now;
      Copy->eraseFromParent();
    }
    remapInstructionsInBlocks(Blocks, Copies);
    for (const Row &Each : L.Rows) {
      const std::uint64_t Size = F.getDataLayout().getTypeStoreSize(getLoadStoreType(Each.Access));
      placeInRow(*cast<Instruction>(Copies[Each.Access]), Each.Offset + std::int64_t(Iteration * Size),
                 AlignsRows && Each.IsAligned, RowStarts[Each.Leader]);
    }
    SmallVector<MDNode *> Scopes;
    identifyNoAliasScopesToClone(Blocks, Scopes);
    cloneAndAdaptNoAliasScopes(Scopes, Blocks, F.getContext(), "");
    auto CopyOf = [&](Value *V) -> Value * { return Copies.count(V) ? static_cast<Value *>(Copies[V]) : V; };
    for (auto [Original, Now] : zip(L.Header->phis(), Current))
      Now = CopyOf(Original.getIncomingValueForBlock(L.Latch));

    auto *Header = cast<BasicBlock>(Copies[L.Header]);
    auto *Latch = cast<BasicBlock>(Copies[L.Latch]);
    Previous->setSuccessor(0, Header);
    const bool IsLast = Iteration + 1 == Width;
    for (auto [Original, Copy] : zip(L.Blocks, Blocks))
      for (BasicBlock *Exit : successors(Original))
        if (!Copies.count(Exit) && (IsLast || Original != L.Latch))
          for (PHINode &Result : Exit->phis())
            Result.addIncoming(CopyOf(Result.getIncomingValueForBlock(Original)), Copy);
    B.SetInsertPoint(Latch->getTerminator());
    if (!IsLast) {
      Previous = B.CreateBr(L.Header);
      Latch->back().eraseFromParent();
      continue;
    }
    Latch->getTerminator()->replaceSuccessorWith(Header, Check);
    setLoopHints(*Latch->getTerminator(), {NoRuntimeUnrolling});
    Distance->addIncoming(B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Distance, Covered), Latch);
    for (auto [Merge, Now] : zip(Carried, Current))
      Merge->addIncoming(Now, Latch);
  }
  L.Before = Rest;
  L.Distance = Distance;
}

} // namespace

void unrollLoadingLoops(Function &F) {
  SmallVector<Candidate> Candidates;
  {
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
    for (Loop *L : Loops.getLoopsInPreorder())
      if (std::optional<Candidate> Found = examine(*L, Evolution))
        Candidates.push_back(std::move(*Found));
  }
  for (Candidate &L : Candidates) {
    if (!L.Strides.empty())
      addWideLoop(L, L.Width, /*AlignsRows=*/true);
    if (L.Width > NarrowWidth)
      addWideLoop(L, L.Strides.empty() ? L.Width : L.Width / 2, L.Strides.empty());
    addWideLoop(L, NarrowWidth, L.Strides.empty());
    setLoopHints(*L.Latch->getTerminator(), {NoRuntimeUnrolling});
  }
}

} // namespace kernelc
