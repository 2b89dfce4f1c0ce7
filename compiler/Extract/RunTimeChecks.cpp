// What --check adds to simplified code, for two mistakes that a GPU punishes and the host forgives.
//
// The CPU device opens a barrier once every thread waits at one, whichever that is. So each thread notes
// where it waits in a shared variable, and afterwards looks whether the last thread to arrive noted the same:
//
//   place = 3; sync_threads(); if (place != 3) fail(); sync_threads();
#include "Extract/RunTimeChecks.h"

#include "Extract/Failure.h"
#include "Extract/StackChecks.h"
#include "IR/IRHelpers.h"
#include "IR/PrimitiveCopy.h"
#include "IR/Primitives.h"
#include "Unit/Unit.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {

/// The code after `B`'s position runs only if `Condition` is false.
static void emitFailureIf(IRBuilderBase &B, Value *Condition, const Twine &Message) {
  Function &F = *B.GetInsertBlock()->getParent();
  DebugLoc Where = B.getCurrentDebugLocation();
  if (DISubprogram *Scope = F.getSubprogram(); Scope && !Where)
    Where = DILocation::get(B.getContext(), 0, 0, Scope);
  Instruction &Next = *B.GetInsertPoint();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, &Next, /*Unreachable=*/true,
                                             MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(Where);
  // Inlined, it reports the user's line.
  InlineFunctionInfo Info;
  InlineFunction(*emitFailure(B, Message.str()), Info);
  B.SetInsertPoint(&Next);
}

static Align alignmentOf(const Instruction &Access) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&Access))
    return Update->getAlign();
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&Access))
    return Exchange->getAlign();
  return getLoadStoreAlignment(&Access);
}

/// `Length` is null unless it may be zero.
static void checkAddress(Instruction &Access, Value *Address, Align Needed, bool IsRead, Value *Length) {
  if (getKnownAlignment(Address, Access.getDataLayout()) >= Needed)
    return;
  IRBuilder<> B(&Access);
  Value *IsWrong =
      B.CreateIsNotNull(B.CreateAnd(B.CreatePtrToInt(Address, B.getInt64Ty()), Needed.value() - 1));
  emitFailureIf(B, Length ? B.CreateAnd(IsWrong, B.CreateIsNotNull(Length)) : IsWrong,
                Twine("misaligned ") + (IsRead ? "read" : "write") + ": the address is not a multiple of " +
                    Twine(Needed.value()) +
                    ", as a GPU requires; use std::memcpy, and give it a char pointer");
}

static void checkAlignment(Instruction &Access) {
  // A struct's assignment, or a copy through typed pointers. A GPU moves it in words of that alignment.
  if (auto *Block = dyn_cast<MemIntrinsic>(&Access)) {
    if (auto *Copy = dyn_cast<MemTransferInst>(Block))
      checkAddress(Access, Copy->getRawSource(), Copy->getSourceAlign().valueOrOne(), /*IsRead=*/true,
                   Block->getLength());
    checkAddress(Access, Block->getRawDest(), Block->getDestAlign().valueOrOne(), /*IsRead=*/false,
                 Block->getLength());
    return;
  }
  if (const std::optional<PrimitiveCopy> Copy = asPrimitiveCopy(Access)) {
    checkAddress(Access, Copy->From, Align(Copy->Bytes), /*IsRead=*/true, Copy->ValidBytes);
    checkAddress(Access, Copy->To, Align(Copy->Bytes), /*IsRead=*/false, nullptr);
    return;
  }
  checkAddress(Access, Access.getOperand(isa<StoreInst>(Access) ? 1 : 0), alignmentOf(Access),
               isa<LoadInst>(Access), nullptr);
}

static void checkBarrier(CallInst &Barrier, GlobalVariable &Place, unsigned Number) {
  IRBuilder<> B(&Barrier);
  Value *OnCpu = B.CreateNot(emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty()));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(OnCpu, &Barrier, /*Unreachable=*/false));
  B.SetCurrentDebugLocation(Barrier.getDebugLoc());
  B.CreateAlignedStore(B.getInt32(Number), &Place, Align(4));
  emitCall(B, symbolOf(Primitive::sync_threads), B.getVoidTy());
  describePrimitive(*Barrier.getModule()->getFunction(symbolOf(Primitive::sync_threads)));
  Value *Noted = B.CreateAlignedLoad(B.getInt32Ty(), &Place, Align(4));
  emitFailureIf(
      B, B.CreateICmpNE(Noted, B.getInt32(Number)),
      "the threads of a block wait at different calls of sync_threads(); all must reach the same one");
}

/// A variable that follows a check in the first block would become an allocation at run time.
static void hoistLocals(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(drop_begin(Entry)))
    if (auto *Local = dyn_cast<AllocaInst>(&I); Local && Local->isStaticAlloca())
      Local->moveBefore(Entry.begin());
}

static bool isBarrierPrimitive(const Instruction &I) {
  return is_contained({Primitive::sync_threads, Primitive::sync_count, Primitive::sync_grid},
                      primitiveCalledBy(I));
}

/// Gives each way to a barrier a call of its own, so that two branches differ though they call one helper.
static void inlineBarriers(Module &M, const SetVector<Function *> &Checked) {
  const DenseSet<const Function *> Recursive = findRecursive(M);
  DenseSet<const Function *> WithBarrier;
  SmallVector<Function *> CalleesFirst;
  CallGraph Graph(M);
  for (auto Cycle = scc_begin(&Graph); !Cycle.isAtEnd(); ++Cycle)
    for (const CallGraphNode *Node : *Cycle)
      if (Checked.contains(Node->getFunction()))
        CalleesFirst.push_back(Node->getFunction());
  for (Function *F : CalleesFirst) {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(*F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && WithBarrier.contains(Call->getCalledFunction()))
        Calls.push_back(Call);
    for (CallInst *Call : Calls) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    if (!Recursive.contains(F) && any_of(instructions(*F), isBarrierPrimitive) &&
        isInlineViable(*F).isSuccess())
      WithBarrier.insert(F);
  }
}

void insertRunTimeChecks(Module &M) {
  SetVector<Function *> Checked;
  for (Function &F : M)
    if (F.hasFnAttribute(CheckedAttribute))
      Checked.insert_range(findCallees(F));
  Function *Fail = M.getFunction(FailFunction);
  if (Checked.empty() || !Fail)
    return;
  // A check within these would make failing recursive.
  Checked.set_subtract(findCallees(*Fail));

  inlineBarriers(M, Checked);

  SmallVector<Instruction *> Accesses;
  SmallVector<CallInst *> Barriers;
  for (Function *F : Checked) {
    if (F->isDeclaration())
      continue;
    hoistLocals(*F);
    // It can now fail, and its callers must expect that.
    F->removeFnAttr(Attribute::Memory);
    F->removeFnAttr(Attribute::WillReturn);
    for (Instruction &I : instructions(*F))
      if (isBarrierPrimitive(I))
        Barriers.push_back(cast<CallInst>(&I));
      else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I) ||
               asPrimitiveCopy(I))
        Accesses.push_back(&I);
  }
  for (Instruction *Access : Accesses)
    checkAlignment(*Access);
  if (Barriers.size() < 2)
    return;
  auto *Place = new GlobalVariable(M, Type::getInt32Ty(M.getContext()), false, GlobalValue::ExternalLinkage,
                                   nullptr, "barrier_place");
  Place->setAlignment(Align(4));
  Place->addAttribute(SharedAttribute);
  for (auto [Number, Barrier] : enumerate(Barriers))
    checkBarrier(*Barrier, *Place, Number);
}

} // namespace kernelc
