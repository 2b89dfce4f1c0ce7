// Eigen calls `alloca` for up to 128 KB at a time, while a GPU thread has 8 KB. In its functions,
//
//   p = alloca(n); ...; return;
//
// becomes
//
//   list = null; p = n <= Largest ? alloca(n) : add_scratch(&list, n); ...; free_scratch(list); return;
#include "Extract/EigenScratch.h"

#include "IR/IRHelpers.h"
#include "Unit/Mangling.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

/// The two blocks of a matrix product then fit the smallest stack.
constexpr std::uint64_t LargestOnStack = 3328;

static void addHeapPath(AllocaInst &Slot, Value *List) {
  IRBuilder<> B(&Slot);
  Value *Bytes = B.CreateMul(B.CreateZExt(Slot.getArraySize(), B.getInt64Ty()),
                             B.getInt64(Slot.getDataLayout().getTypeAllocSize(Slot.getAllocatedType())));
  Instruction *OnHeap = nullptr;
  Instruction *OnStack = nullptr;
  SplitBlockAndInsertIfThenElse(B.CreateICmpUGT(Bytes, B.getInt64(LargestOnStack)), Slot.getIterator(),
                                &OnHeap, &OnStack);
  B.SetInsertPoint(&Slot);
  PHINode *Address = B.CreatePHI(Slot.getType(), 2);
  Slot.replaceAllUsesWith(Address);
  Slot.moveBefore(OnStack->getIterator());
  Address->addIncoming(&Slot, OnStack->getParent());
  B.SetInsertPoint(OnHeap);
  Address->addIncoming(
      emitCall(B, "__kernelc_add_scratch", B.getPtrTy(), {List, Bytes, B.getInt64(Slot.getAlign().value())}),
      OnHeap->getParent());
}

void moveEigenScratchToHeap(Module &M) {
  for (Function &F : M) {
    if (!isEigenSymbol(F.getName()))
      continue;
    SmallVector<AllocaInst *> Slots;
    for (Instruction &I : instructions(F))
      if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && !Slot->isStaticAlloca())
        Slots.push_back(Slot);
    if (Slots.empty())
      continue;
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    Value *List = B.CreateAlloca(B.getPtrTy());
    B.CreateStore(ConstantPointerNull::get(B.getPtrTy()), List);
    for (AllocaInst *Slot : Slots)
      addHeapPath(*Slot, List);
    for (BasicBlock &Block : F) {
      if (!isa<ReturnInst>(Block.getTerminator()))
        continue;
      B.SetInsertPoint(Block.getTerminator());
      emitCall(B, "__kernelc_free_scratch", B.getVoidTy(), B.CreateLoad(B.getPtrTy(), List));
    }
  }
}

} // namespace kernelc
