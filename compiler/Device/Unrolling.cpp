// LLVM unrolls a loop of run-time length only if it can count the iterations, which takes a division for a
// grid-stride loop and is impossible if the index may wrap. Here a loop instead tracks the distance from its
// index to its bound. Wide copies run while that distance shows that they fit, and the loop itself does the
// rest:
//
//     while (distance > 14 * step) { 16 iterations }
//     if    (distance >  6 * step) {  8 iterations }, and likewise 4 and 2
//     the original loop
//
// A short loop whose bound the runtime makes a constant thus folds to straight code. Along a row of a matrix,
// the first copy has 16-byte accesses and runs only if the parameters that place the row are multiples of
// four, so the second repeats too. A loop that can also end early gets only the first, with those tests in
// each iteration.
//
// Operations keep their order, so results keep their bits.
#include "Device/Unrolling.h"

#include "Device/IRHelpers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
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
  bool EndsEarly = false;
  bool IsDistanceExact = false; ///< It is the number of tests that pass.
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
  Found.IsDistanceExact = Step->isOne() && !ICmpInst::isLE(Continues);
  Found.EndsEarly = !L.getExitingBlock();
  if (!Found.EndsEarly)
    findRows(L, Evolution, Found);
  return Found;
}

/// `Step * Count`, or the largest value if that would wrap.
Value *times(IRBuilderBase &B, Value *Step, unsigned Count) {
  if (Count == 0)
    return Constant::getNullValue(Step->getType());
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

/// Appends `Width` iterations to `B`'s block, with only the last one's test of the count, which goes to
/// `Next` if the loop goes on. `Current` holds the values of the header's phis, before and after.
void copyIterations(const Candidate &L, unsigned Width, bool AlignsRows, IRBuilderBase &B,
                    MutableArrayRef<Value *> Current, BasicBlock *Next) {
  Function &F = *L.Header->getParent();
  SmallVector<Value *> RowStarts(L.Rows.size());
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

    const bool IsLast = Iteration + 1 == Width;
    for (auto [Original, Copy] : zip(L.Blocks, Blocks))
      for (BasicBlock *Exit : successors(Original))
        if (!Copies.count(Exit) && (IsLast || Original != L.Latch))
          for (PHINode &Result : Exit->phis())
            Result.addIncoming(CopyOf(Result.getIncomingValueForBlock(Original)), Copy);
    auto *Header = cast<BasicBlock>(Copies[L.Header]);
    B.CreateBr(Header);
    B.SetInsertPoint(cast<BasicBlock>(Copies[L.Latch]));
    Instruction *Test = B.GetInsertBlock()->getTerminator();
    Test->setMetadata(LLVMContext::MD_loop, nullptr);
    if (IsLast)
      Test->replaceSuccessorWith(Header, Next);
    else
      Test->eraseFromParent();
  }
}

/// Keeps strength reduction from giving each access of each iteration a 64-bit counter of its own.
Value *conceal(IRBuilderBase &B, Value *Index) {
  CallInst *Same = B.CreateCall(InlineAsm::get(FunctionType::get(Index->getType(), Index->getType(), false),
                                               "mov.b64 $0, $1;", "=l,l", false),
                                Index);
  Same->setDoesNotAccessMemory();
  Same->setDoesNotThrow();
  Same->addFnAttr(Attribute::WillReturn);
  return Same;
}

struct Stage {
  unsigned Width;
  bool Repeats;
  bool AlignsRows;
};

/// Puts the stage between `L.Before` and the header, and makes its end `L.Before`.
void addStage(Candidate &L, Stage Wide) {
  Function &F = *L.Header->getParent();
  auto NewBlock = [&] { return BasicBlock::Create(F.getContext(), "", &F, L.Header); };
  BasicBlock *Top = NewBlock();
  BasicBlock *Bottom = NewBlock();
  BasicBlock *Rest = NewBlock();
  L.Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(L.Before);
  Value *Needed = times(B, L.Step, Wide.Width - 2);
  Value *Covered = times(B, L.Step, Wide.Width);
  Value *Runs = B.CreateICmpUGT(L.Distance, Needed);
  if (Wide.AlignsRows)
    for (Value *Stride : L.Strides)
      Runs = B.CreateAnd(Runs, B.CreateIsNull(B.CreateAnd(Stride, 3)));
  B.CreateCondBr(Runs, Top, Rest);

  // What the loop carries, and last the distance.
  SmallVector<Value *> Initial;
  for (PHINode &Original : L.Header->phis())
    Initial.push_back(Original.getIncomingValueForBlock(L.Before));
  Initial.push_back(L.Distance);
  auto MergeIn = [&](BasicBlock *Block) {
    B.SetInsertPoint(Block);
    return map_to_vector(Initial, [&](Value *V) {
      PHINode *Merge = B.CreatePHI(V->getType(), 2);
      Merge->addIncoming(V, L.Before);
      return Merge;
    });
  };
  const auto AtRest = MergeIn(Rest);
  B.CreateBr(L.Header);
  const auto AtTop = MergeIn(Top);
  SmallVector<Value *> Current(AtTop.begin(), AtTop.end());
  if (!isa<Constant>(L.Step))
    for (Value *&Carried : drop_end(Current))
      if (Carried->getType()->isIntegerTy(64))
        Carried = conceal(B, Carried);
  copyIterations(L, Wide.Width, Wide.AlignsRows, B, Current, Bottom);

  B.SetInsertPoint(Bottom);
  // The driver's compiler folds only the plain form.
  Current.back() = L.IsDistanceExact ? B.CreateSub(Current.back(), Covered)
                                     : B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Current.back(), Covered);
  if (Wide.Repeats)
    setLoopHints(*B.CreateCondBr(B.CreateICmpUGT(Current.back(), Needed), Top, Rest), {NoRuntimeUnrolling});
  else
    B.CreateBr(Rest);
  for (auto [Again, After, Now] : zip(AtTop, AtRest, Current)) {
    if (Wide.Repeats)
      Again->addIncoming(Now, Bottom);
    After->addIncoming(Now, Bottom);
  }
  for (auto [Original, After] : zip(L.Header->phis(), AtRest)) {
    Original.setIncomingValueForBlock(L.Before, After);
    Original.replaceIncomingBlockWith(L.Before, Rest);
  }
  L.Before = Rest;
  L.Distance = AtRest.back();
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
    const bool IsAligned = L.Strides.empty();
    addStage(L, {L.Width, /*Repeats=*/true, /*AlignsRows=*/true});
    for (unsigned Width = L.Width / 2; Width > 1 && !L.EndsEarly; Width /= 2)
      addStage(L, {Width, !IsAligned && Width == L.Width / 2, IsAligned});
    setLoopHints(*L.Latch->getTerminator(), {"llvm.loop.unroll.disable"});
  }
}

} // namespace kernelc
