// What --check adds to simplified code, for two mistakes that a GPU punishes and the host forgives.
//
// The CPU device opens a barrier once every thread waits at one, whichever that is. So each thread notes
// where it waits in a shared variable, and afterwards looks whether the last thread to arrive noted the same:
//
//   place = 3; sync_threads(); if (place != 3) fail(); sync_threads();
#include "Extract/RunTimeChecks.h"

#include "Extract/StackChecks.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Unit/Unit.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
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
  InlineFunction(*emitCall(B, StackFailureFunction, B.getVoidTy(), B.CreateGlobalString(Message.str())),
                 Info);
  B.SetInsertPoint(&Next);
}

static Align alignmentOf(const Instruction &Access) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&Access))
    return Update->getAlign();
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&Access))
    return Exchange->getAlign();
  return getLoadStoreAlignment(&Access);
}

static void checkAlignment(Instruction &Access) {
  Value *Address = Access.getOperand(isa<StoreInst>(Access) ? 1 : 0);
  const Align Needed = alignmentOf(Access);
  if (getKnownAlignment(Address, Access.getDataLayout()) >= Needed)
    return;
  IRBuilder<> B(&Access);
  Value *Excess = B.CreateAnd(B.CreatePtrToInt(Address, B.getInt64Ty()), Needed.value() - 1);
  emitFailureIf(B, B.CreateIsNotNull(Excess),
                Twine("misaligned ") + (isa<LoadInst>(Access) ? "read" : "write") +
                    ": the address is not a multiple of " + Twine(Needed.value()) +
                    ", as a GPU requires; use std::memcpy");
}

static void checkBarrier(CallInst &Barrier, GlobalVariable &Place, unsigned Number) {
  IRBuilder<> B(&Barrier);
  Value *OnCpu = B.CreateNot(emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty()));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(OnCpu, &Barrier, /*Unreachable=*/false));
  B.SetCurrentDebugLocation(Barrier.getDebugLoc());
  B.CreateAlignedStore(B.getInt32(Number), &Place, Align(4));
  B.Insert(Barrier.clone());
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

void insertRunTimeChecks(Module &M) {
  SetVector<Function *> Checked;
  for (Function &F : M)
    if (F.hasFnAttribute(CheckedAttribute))
      Checked.insert_range(findCallees(F));
  Function *Fail = M.getFunction(StackFailureFunction);
  if (Checked.empty() || !Fail)
    return;
  // A check within these would make failing recursive.
  Checked.set_subtract(findCallees(*Fail));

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
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && Call->getCalledFunction() &&
          primitiveOf(*Call->getCalledFunction()) == Primitive::sync_threads)
        Barriers.push_back(Call);
      else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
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
