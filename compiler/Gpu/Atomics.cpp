#include "Gpu/Atomics.h"

#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace kernelc {

static void makePlain(Instruction &Update) {
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&Update))
    lowerAtomicCmpXchgInst(Exchange);
  else
    lowerAtomicRMWInst(cast<AtomicRMWInst>(&Update));
}

/// The back end gives a read-modify-write no fences of its own.
static void addFences(Instruction &Update, SyncScope::ID Scope) {
  AtomicOrdering Order = AtomicOrdering::Monotonic;
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&Update)) {
    Order = Exchange->getMergedOrdering();
    Exchange->setSuccessOrdering(AtomicOrdering::Monotonic);
    Exchange->setFailureOrdering(AtomicOrdering::Monotonic);
  } else {
    Order = cast<AtomicRMWInst>(Update).getOrdering();
    cast<AtomicRMWInst>(Update).setOrdering(AtomicOrdering::Monotonic);
  }
  if (isReleaseOrStronger(Order))
    IRBuilder<>(&Update).CreateFence(
        Order == AtomicOrdering::SequentiallyConsistent ? Order : AtomicOrdering::AcquireRelease, Scope);
  if (isAcquireOrStronger(Order))
    IRBuilder<>(Update.getNextNode()).CreateFence(AtomicOrdering::AcquireRelease, Scope);
}

static void guardAgainstLocalMemory(Instruction &Update) {
  IRBuilder<> B(&Update);
  Instruction *Local = nullptr;
  Instruction *Other = nullptr;
  SplitBlockAndInsertIfThenElse(B.CreateIntrinsic(Intrinsic::nvvm_isspacep_local, {Update.getOperand(0)}),
                                Update.getIterator(), &Local, &Other);
  PHINode *Result = IRBuilder<>(&Update).CreatePHI(Update.getType(), 2);
  Update.replaceAllUsesWith(Result);
  Instruction *Plain = Update.clone();
  Plain->insertBefore(Local->getIterator());
  Update.moveBefore(Other->getIterator());
  Result->addIncoming(Plain, Local->getParent());
  Result->addIncoming(&Update, Other->getParent());
  makePlain(*Plain);
}

void lowerAtomics(Module &M) {
  // The host never runs alongside a kernel on the same memory, so nothing needs the slower system scope.
  const SyncScope::ID Device = M.getContext().getOrInsertSyncScopeID("device");
  SmallVector<Instruction *> Atomics;
  bool LocalsEscape = false;
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      if (I.isAtomic())
        Atomics.push_back(&I);
      LocalsEscape = LocalsEscape || (isa<AllocaInst>(I) && PointerMayBeCaptured(&I, true)) ||
                     (isa<CallInst>(I) && !isa<IntrinsicInst>(I) && any_of(I.operands(), [](const Value *V) {
                        return V->getType()->isPointerTy() && isa<AllocaInst>(getUnderlyingObject(V));
                      }));
    }

  for (Instruction *I : Atomics) {
    if (getAtomicSyncScopeID(I) == SyncScope::SingleThread && isa<FenceInst>(I)) {
      I->eraseFromParent();
      continue;
    }
    setAtomicSyncScopeID(I, Device);
    if (!isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(I->getOperand(0), Objects, nullptr, 0);
    if (all_of(Objects, IsaPred<AllocaInst>)) {
      makePlain(*I);
      continue;
    }
    addFences(*I, Device);
    if (I->getOperand(0)->getType()->getPointerAddressSpace() == 0 &&
        any_of(Objects, [&](const Value *Object) {
          return isa<AllocaInst>(Object) ||
                 (LocalsEscape && Object->getType()->getPointerAddressSpace() == 0);
        }))
      guardAgainstLocalMemory(*I);
  }
}

} // namespace kernelc
