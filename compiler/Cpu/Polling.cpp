// The yield goes on a loop's back edges, so that a first attempt that succeeds costs nothing.
#include "Cpu/Polling.h"

#include "IR/IRHelpers.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

using InstructionTest = function_ref<bool(const Instruction &)>;

/// Reads shared state without changing it: `atomic_add(x, 0)` and `atomic_cas(x, 1, 1)` are such reads too.
static bool polls(const Instruction &I) {
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return Swap->getCompareOperand() == Swap->getNewValOperand();
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    const auto *Operand = dyn_cast<ConstantInt>(Update->getValOperand());
    return Operand && Operand->isZero() &&
           is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::Or}, Update->getOperation());
  }
  return isa<LoadInst>(I) && (I.isAtomic() || I.isVolatile());
}

static bool retries(const Instruction &I) {
  return polls(I) || (isa<AtomicCmpXchgInst, AtomicRMWInst>(I) && !I.use_empty());
}

static bool writesSharedState(const Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
  return I.mayWriteToMemory() && !isa<FenceInst>(I) && !I.isLifetimeStartOrEnd();
}

/// The functions that may return after an instruction that passes `Test`, in them or in what they call.
static SmallPtrSet<const Function *, 16> findReaching(Module &M, InstructionTest Test) {
  SmallPtrSet<const Function *, 16> Found;
  SmallVector<const Function *> Pending;
  for (const Function &F : M)
    if (any_of(instructions(F), Test))
      Pending.push_back(&F);
  while (!Pending.empty()) {
    const Function *F = Pending.pop_back_val();
    if (F->doesNotReturn() || !Found.insert(F).second)
      continue;
    for (const User *U : F->users())
      if (const auto *Call = dyn_cast<CallInst>(U))
        Pending.push_back(Call->getFunction());
  }
  return Found;
}

static bool anyIn(const Loop &L, InstructionTest Test) {
  return any_of(L.blocks(), [&](const BasicBlock *Block) { return any_of(*Block, Test); });
}

static void yieldInLoops(Module &M, function_ref<bool(const Loop &)> Waits) {
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> BackEdges;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const DominatorTree Dominators(F);
    const LoopInfo Loops(Dominators);
    for (const Loop *L : Loops.getLoopsInPreorder())
      if (Waits(*L))
        for (BasicBlock *Latch : predecessors(L->getHeader()))
          if (L->contains(Latch))
            BackEdges.emplace_back(Latch, L->getHeader());
  }
  for (auto [Latch, Header] : BackEdges) {
    Instruction *Branch = Latch->getTerminator();
    if (BasicBlock *Edge = SplitCriticalEdge(Latch, Header))
      Branch = Edge->getTerminator();
    IRBuilder<> B(Branch);
    emitCall(B, YieldFunction, B.getVoidTy());
  }
}

/// Without optimisation nothing is inlined or known, so any loop that gets to such an instruction may be
/// waiting.
static void yieldInLoopsReaching(Module &M, InstructionTest Test) {
  const auto Reaching = findReaching(M, Test);
  yieldInLoops(M, [&](const Loop &L) {
    return anyIn(L, [&](const Instruction &I) {
      const auto *Call = dyn_cast<CallInst>(&I);
      return Test(I) || (Call && Reaching.contains(Call->getCalledFunction()));
    });
  });
}

static void yieldInLoopsDoingOnly(Module &M, InstructionTest Test) {
  yieldInLoops(M, [&](const Loop &L) {
    return anyIn(L, Test) &&
           !anyIn(L, [&](const Instruction &I) { return !Test(I) && writesSharedState(I); });
  });
}

void yieldWhilePolling(Module &M, bool IsOptimized) {
  (IsOptimized ? yieldInLoopsDoingOnly : yieldInLoopsReaching)(M, polls);
}

void yieldWhileRetrying(Module &M, bool IsOptimized) {
  (IsOptimized ? yieldInLoopsDoingOnly : yieldInLoopsReaching)(M, retries);
}

} // namespace kernelc
