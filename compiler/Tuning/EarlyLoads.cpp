// The driver's compiler moves no load across a branch, and a division or a square root hides one, to its slow
// path. So unrolling gains little in such a loop, unless the loads of its copies are brought together here:
//
//     x = a[k];     if (x > t) …               x = a[k]; y = a[k + 1];
//     y = a[k + 1]; if (y > t) …               if (x > t) …
//                                              if (y > t) …
#include "Tuning/EarlyLoads.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr std::uint64_t MaxRegisters = 16; ///< For the loads that are brought together.
constexpr unsigned MaxAddressDepth = 8;

bool mayBranch(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained({Intrinsic::nvvm_sqrt_rn_f, Intrinsic::nvvm_sqrt_rn_d}, Call->getIntrinsicID());
  return I.isTerminator() || (I.getOpcode() == Instruction::FDiv && !I.hasApproxFunc());
}

/// Adds what must move before `Place` for the value to be known there, operands first. False if it cannot.
bool collectAddress(Value *V, const Instruction &Place, const DominatorTree &Dominators, unsigned Depth,
                    SmallSetVector<Instruction *, 8> &Moved) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Moved.contains(I) || Dominators.dominates(I, &Place))
    return true;
  if (Depth == MaxAddressDepth || !isa<GetElementPtrInst, CastInst, BinaryOperator>(I) || I->isIntDivRem() ||
      I->getType()->isFPOrFPVectorTy() || !all_of(I->operand_values(), [&](Value *Operand) {
        return collectAddress(Operand, Place, Dominators, Depth + 1, Moved);
      }))
    return false;
  Moved.insert(I);
  return true;
}

/// The instructions that each iteration runs, in order.
SmallVector<Instruction *> alwaysRun(const Loop &L, const DominatorTree &Dominators) {
  SmallVector<BasicBlock *> Blocks = {L.getLoopLatch()};
  while (Blocks.back() != L.getHeader())
    Blocks.push_back(Dominators[Blocks.back()]->getIDom()->getBlock());
  SmallVector<Instruction *> Found;
  for (BasicBlock *Block : reverse(Blocks))
    append_range(Found, make_pointer_range(*Block));
  return Found;
}

void gatherLoads(const Loop &L, const DominatorTree &Dominators) {
  bool Writes = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (!isGuaranteedToTransferExecutionToSuccessor(&I))
        return;
      Writes |= I.mayWriteToMemory() && !isAssumeLikeIntrinsic(&I);
    }
  Instruction *Place = nullptr; // The first branch after the loads that have been gathered.
  std::uint64_t Registers = 0;
  for (Instruction *I : alwaysRun(L, Dominators)) {
    if (!Place && mayBranch(*I))
      Place = I;
    auto *Load = dyn_cast<LoadInst>(I);
    if (!Load || !Load->isSimple() || (Writes && !Load->hasMetadata(LLVMContext::MD_invariant_load)))
      continue;
    const std::uint64_t Needed = divideCeil(I->getDataLayout().getTypeStoreSize(I->getType()), 4);
    SmallSetVector<Instruction *, 8> Moved;
    if (!Place || Registers == 0 || Registers + Needed > MaxRegisters) {
      Registers = (Place ? 0 : Registers) + Needed;
      Place = nullptr;
    } else if (collectAddress(Load->getPointerOperand(), *Place, Dominators, 0, Moved)) {
      Moved.insert(Load);
      for (Instruction *Each : Moved)
        Each->moveBefore(Place->getIterator());
      Registers += Needed;
    }
  }
}

} // namespace

void startLoadsEarly(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost() && L->getLoopLatch() && L->getExitingBlock() == L->getLoopLatch())
      gatherLoads(*L, Dominators);
}

} // namespace kernelc
