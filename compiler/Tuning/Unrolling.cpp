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
#include "Tuning/Unrolling.h"

#include "Analysis/CountedLoops.h"
#include "IR/IRHelpers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {
namespace {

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
void copyIterations(const CountedLoop &L, unsigned Width, bool AlignsRows, IRBuilderBase &B,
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

/// What the loop starts with, and last the distance.
SmallVector<Value *> carriedInto(const CountedLoop &L) {
  SmallVector<Value *> Values;
  for (PHINode &Carried : L.Header->phis())
    Values.push_back(Carried.getIncomingValueForBlock(L.Before));
  Values.push_back(L.Distance);
  return Values;
}

/// The exact distance when no more wide copies fit. The driver's compiler counts a loop only if it has one
/// exit, at such a value. Once a bound is a constant, that lets it drop an inner loop, and move its loads out
/// of the outer one.
Value *distanceAfterAll(const CountedLoop &L, Value *Width) {
  IRBuilder<> B(L.Before->getTerminator());
  Constant *One = ConstantInt::get(Width->getType(), 1);
  return B.CreateSub(B.CreateURem(B.CreateAdd(L.Distance, One), Width), One);
}

struct Stage {
  unsigned Width;
  bool Repeats;
  bool AlignsRows;
};

/// Puts the stage between `L.Before` and the header, and makes its end `L.Before`.
void addStage(CountedLoop &L, Stage Wide) {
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

  const SmallVector<Value *> Initial = carriedInto(L);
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

  BasicBlock *Last = B.GetInsertBlock();
  B.SetInsertPoint(Last->getTerminator());
  // The driver's compiler folds only the plain form.
  Current.back() = L.IsDistanceExact ? B.CreateSub(Current.back(), Covered)
                                     : B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Current.back(), Covered);
  if (Wide.Repeats) {
    Value *FitsAgain = L.IsDistanceExact ? B.CreateICmpNE(Current.back(), distanceAfterAll(L, Covered))
                                         : B.CreateICmpUGT(Current.back(), Needed);
    BasicBlock *Test = Last->splitBasicBlock(Last->getTerminator());
    ReplaceInstWithInst(Last->getTerminator(), BranchInst::Create(Top, Test, FitsAgain));
    setLoopHints(*Last->getTerminator(), {NoRuntimeUnrolling});
  }
  BranchInst::Create(Rest, Bottom);
  for (auto [Again, After, Now] : zip(AtTop, AtRest, Current)) {
    if (Wide.Repeats)
      Again->addIncoming(Now, Last);
    After->addIncoming(Now, Bottom);
  }
  for (auto [Original, After] : zip(L.Header->phis(), AtRest)) {
    Original.setIncomingValueForBlock(L.Before, After);
    Original.replaceIncomingBlockWith(L.Before, Rest);
  }
  L.Before = Rest;
  L.Distance = AtRest.back();
}

/// Has a loop whose distance is at most `Limit` go from `From` straight to `L.Before`.
void skipStages(const CountedLoop &L, BasicBlock *From, ArrayRef<Value *> Initial, Value *Limit) {
  BasicBlock *Stages = From->getSingleSuccessor();
  From->getTerminator()->eraseFromParent();
  IRBuilder<> B(From);
  B.CreateCondBr(B.CreateICmpULE(Initial.back(), Limit), L.Before, Stages);
  for (auto [Merge, Start] : zip(L.Before->phis(), Initial))
    Merge.addIncoming(Start, From);
}

void unroll(CountedLoop &L) {
  BasicBlock *Preheader = L.Before;
  const SmallVector<Value *> Initial = carriedInto(L);
  L.Before = SplitBlock(Preheader, Preheader->getTerminator());
  const bool IsAligned = L.Strides.empty();
  const bool HasFixedStep = isa<Constant>(L.Step);
  addStage(L, {L.Width, /*Repeats=*/true, /*AlignsRows=*/true});
  for (unsigned Width = L.Width / 2; Width > 1 && !L.EndsEarly; Width /= 2) {
    addStage(L, {Width, !IsAligned && Width == L.Width / 2, IsAligned});
    // A loop over a small window should not pay for the choice of the stages that it cannot fill.
    if (IRBuilder<> Folder(L.Before); Width == 4 && HasFixedStep)
      skipStages(L, Preheader, Initial, times(Folder, L.Step, Width - 2));
  }
  // Nor should a grid-stride loop, which often has a thread for each element.
  if (!HasFixedStep)
    skipStages(L, Preheader, Initial, Constant::getNullValue(L.Step->getType()));
  auto &Test = *cast<BranchInst>(L.Latch->getTerminator());
  setLoopHints(Test, {"llvm.loop.unroll.disable"});
  if (L.IsDistanceExact && !L.EndsEarly) // One iteration is left.
    Test.setCondition(ConstantInt::getBool(Test.getContext(), Test.getSuccessor(0) != L.Header));
}

} // namespace

SmallVector<std::string> unrollLoadingLoops(Function &F) {
  SmallVector<std::string> Refusals;
  for (CountedLoop &L : findCountedLoops(F, &Refusals))
    unroll(L);
  return Refusals;
}

} // namespace kernelc
