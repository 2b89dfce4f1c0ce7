#include "Gpu/Atomics.h"

#include "Gpu/AtomicScopes.h"
#include "Support/Assert.h"

#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

#include <cmath>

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

/// In global memory the hardware's `float` addition takes denormals for zero. That cannot show if the addend
/// is at least this large: a denormal is then less than half of the sum's last bit, and no sum is denormal.
constexpr double SmallestSafeAddend = 0x1p-100;

/// Adds by compare-and-swap before `At`, and returns the old value. It writes only if the sum differs, so
/// that adding zeros or negligible amounts causes no contention.
static Value *emitExactAddition(AtomicRMWInst &Add, Instruction *At) {
  BasicBlock *Before = At->getParent();
  BasicBlock *Done = SplitBlock(Before, At);
  BasicBlock *Attempt = SplitBlock(Before, Before->getTerminator());
  BasicBlock *Write = BasicBlock::Create(Add.getContext(), "", Add.getFunction(), Done);
  Attempt->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before->getTerminator());
  LoadInst *First = B.CreateAlignedLoad(B.getInt32Ty(), Add.getPointerOperand(), Add.getAlign());
  First->setAtomic(AtomicOrdering::Monotonic, Add.getSyncScopeID());

  B.SetInsertPoint(Attempt);
  PHINode *OldBits = B.CreatePHI(B.getInt32Ty(), 2);
  Value *Old = B.CreateBitCast(OldBits, B.getFloatTy());
  Value *NewBits = B.CreateBitCast(B.CreateFAdd(Old, Add.getValOperand()), B.getInt32Ty());
  B.CreateCondBr(B.CreateICmpEQ(NewBits, OldBits), Done, Write);

  B.SetInsertPoint(Write);
  Value *Swap =
      B.CreateAtomicCmpXchg(Add.getPointerOperand(), OldBits, NewBits, Add.getAlign(),
                            AtomicOrdering::Monotonic, AtomicOrdering::Monotonic, Add.getSyncScopeID());
  OldBits->addIncoming(First, Before);
  OldBits->addIncoming(B.CreateExtractValue(Swap, 0), Write);
  B.CreateCondBr(B.CreateExtractValue(Swap, 1), Done, Attempt);
  return Old;
}

static void keepDenormals(AtomicRMWInst &Add) {
  if (Add.getOperation() != AtomicRMWInst::FAdd || !Add.getType()->isFloatTy() ||
      Add.getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    return;
  KERNELC_ASSERT(Add.getOrdering() == AtomicOrdering::Monotonic && "its fences stand around both paths");
  if (const auto *Known = dyn_cast<ConstantFP>(Add.getValOperand());
      Known && std::abs(Known->getValue().convertToFloat()) >= SmallestSafeAddend)
    return;
  IRBuilder<> B(&Add);
  Value *IsTiny = B.CreateFCmpOLT(B.CreateUnaryIntrinsic(Intrinsic::fabs, Add.getValOperand()),
                                  ConstantFP::get(B.getFloatTy(), SmallestSafeAddend));
  Instruction *Tiny = nullptr;
  Instruction *Ordinary = nullptr;
  SplitBlockAndInsertIfThenElse(IsTiny, Add.getIterator(), &Tiny, &Ordinary);
  Value *Exact = emitExactAddition(Add, Tiny);
  if (!Add.use_empty()) {
    PHINode *Result = IRBuilder<>(&Add).CreatePHI(Add.getType(), 2);
    Add.replaceAllUsesWith(Result);
    Result->addIncoming(Exact, Tiny->getParent());
    Result->addIncoming(&Add, Ordinary->getParent());
  }
  Add.moveBefore(Ordinary->getIterator());
}

void lowerAtomics(Module &M) {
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
    const SyncScope::ID Scope = gpuScopeOf(*I);
    setAtomicSyncScopeID(I, Scope);
    if (!isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(I->getOperand(0), Objects, nullptr, 0);
    if (all_of(Objects, IsaPred<AllocaInst>)) {
      makePlain(*I);
      continue;
    }
    addFences(*I, Scope);
    if (I->getOperand(0)->getType()->getPointerAddressSpace() == 0 &&
        any_of(Objects, [&](const Value *Object) {
          return isa<AllocaInst>(Object) ||
                 (LocalsEscape && Object->getType()->getPointerAddressSpace() == 0);
        }))
      guardAgainstLocalMemory(*I);
    if (auto *Update = dyn_cast<AtomicRMWInst>(I))
      keepDenormals(*Update);
  }
}

} // namespace kernelc
