// A thread can wait only by going round a loop or a recursion in which it *observes* other threads: it uses
// the result of an atomic or volatile read, or it passes a fence. Nothing in the code tells waiting from
// working. `while (flag.exchange(0) == 0)` waits, and a loop that retries a compare-and-swap looks just the
// same. So every such loop counts its turns, unless its end cannot depend on memory:
//
//     while (tail.load() <= got) {        while (tail.load() <= got) {
//       ...                         =>      if (++turns >= 256) { turns = 0; yield(); }
//     }                                     ...
//
// The count is what keeps working loops fast. Most threads end before their first yield, and the runtime
// gives a thread a stack of its own only when it yields.
#include "Cpu/Polling.h"

#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Unit/Unit.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

constexpr unsigned TurnsBetweenYields = 256;
/// What one turn counts for in a loop that stores nothing, which is likely to be waiting, and in a recursion,
/// which cannot afford many turns.
constexpr unsigned HastyTurn = 16;

/// The blocks that start a turn, and how much each counts for.
using TurnStarts = SmallVector<std::pair<BasicBlock *, unsigned>>;

using FunctionSet = SmallPtrSet<const Function *, 16>;

static bool observes(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isUnordered() && !Load->use_empty() &&
           !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand()));
  if (isa<AtomicCmpXchgInst, AtomicRMWInst>(I))
    return !I.use_empty();
  if (const auto *Call = dyn_cast<CallInst>(&I); Call && Call->getCalledFunction()) {
    const std::optional<Primitive> Called = primitiveOf(*Call->getCalledFunction());
    return Call->isVolatile() || Called == Primitive::fence || Called == Primitive::sync_warp;
  }
  return isa<FenceInst>(I);
}

static bool observes(const Instruction &I, const FunctionSet &Observers) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return observes(I) || (Call && Observers.contains(Call->getCalledFunction()));
}

/// The functions that observe, or call one that does. A failure report observes too, but the thread ends
/// there.
static FunctionSet findObservers(const Module &M) {
  FunctionSet Found;
  SmallVector<const Function *> Pending;
  for (const Function &F : M)
    if (any_of(instructions(F), [](const Instruction &I) { return observes(I); }))
      Pending.push_back(&F);
  while (!Pending.empty()) {
    const Function *F = Pending.pop_back_val();
    if (!Found.insert(F).second || F->doesNotReturn())
      continue;
    for (const User *U : F->users())
      if (const auto *Call = dyn_cast<CallInst>(U))
        Pending.push_back(Call->getFunction());
  }
  return Found;
}

/// Whether `Start` is computed by arithmetic alone from what was known when the cycle was entered.
static bool followsFromEntry(const Value &Start, const Cycle &Round) {
  SmallSetVector<const Value *, 16> Inputs;
  Inputs.insert(&Start);
  for (std::size_t Next = 0; Next < Inputs.size(); ++Next) {
    const auto *I = dyn_cast<Instruction>(Inputs[Next]);
    if (!I || !Round.contains(I->getParent()))
      continue;
    // Any other phi tells which way a branch went.
    if (I->mayReadFromMemory() || (isa<PHINode>(I) && I->getParent() != Round.getHeader()))
      return false;
    Inputs.insert_range(I->operand_values());
  }
  return true;
}

/// Whether nothing that another thread does can change when the cycle ends, as in a grid-stride loop. Each
/// turn must make every test for an exit, and each test must follow from the entry. Exits into a failure do
/// not count.
static bool endsByItself(const Cycle &Round, const DominatorTree &Dominators) {
  const auto Latches = to_vector(make_filter_range(
      predecessors(Round.getHeader()), [&](const BasicBlock *Block) { return Round.contains(Block); }));
  if (!Round.isReducible() || Latches.size() != 1)
    return false;
  bool HasExit = false;
  for (const BasicBlock *Block : Round.blocks()) {
    if (all_of(successors(Block), [&](const BasicBlock *Next) {
          return Round.contains(Next) || isa<UnreachableInst>(Next->getTerminator());
        }))
      continue;
    if (!Dominators.dominates(Block, Latches.front()) || !followsFromEntry(*Block->getTerminator(), Round))
      return false;
    HasExit = true;
  }
  return HasExit;
}

/// Adds the header of each cycle in which a thread could wait. Unlike loops, cycles include those with
/// several entries, and every way round one passes its header or stays in a cycle within it.
static void findWaitingCycles(Function &F, const FunctionSet &Observers, TurnStarts &Starts) {
  CycleInfo Cycles;
  Cycles.compute(F);
  const DominatorTree Dominators(F);
  auto Observes = [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) { return observes(I, Observers); });
  };
  auto Stores = [](const BasicBlock *Block) { return any_of(*Block, IsaPred<StoreInst>); };
  for (const Cycle *Outermost : Cycles.toplevel_cycles())
    for (const Cycle *Round : depth_first(Outermost))
      if (any_of(Round->blocks(), Observes) && !endsByItself(*Round, Dominators))
        Starts.emplace_back(Round->getHeader(), any_of(Round->blocks(), Stores) ? 1 : HastyTurn);
}

void emitYield(IRBuilderBase &B) {
  emitCall(B, YieldFunction, B.getVoidTy())->getCalledFunction()->addFnAttr(SystemAttribute);
}

static void countTurn(BasicBlock &Block, unsigned Weight, GlobalVariable &Turns) {
  IRBuilder<> B(&Block, Block.getFirstNonPHIOrDbgOrAlloca());
  Value *Count = B.CreateAdd(B.CreateLoad(B.getInt32Ty(), &Turns), B.getInt32(Weight));
  B.CreateStore(Count, &Turns);
  Value *IsDue = B.CreateICmpUGE(Count, B.getInt32(TurnsBetweenYields));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(IsDue, B.GetInsertPoint(), /*Unreachable=*/false));
  B.CreateStore(B.getInt32(0), &Turns);
  emitYield(B);
}

void yieldWhilePolling(Module &M) {
  const FunctionSet Observers = findObservers(M);
  const DenseSet<const Function *> Recursive = findRecursive(M);
  TurnStarts Starts;
  for (Function &F : M) {
    if (!Observers.contains(&F))
      continue;
    if (Recursive.contains(&F))
      Starts.emplace_back(&F.getEntryBlock(), HastyTurn);
    findWaitingCycles(F, Observers, Starts);
  }
  if (Starts.empty())
    return;

  auto *Turns =
      new GlobalVariable(M, Type::getInt32Ty(M.getContext()), false, GlobalValue::ExternalLinkage, nullptr);
  for (auto [Block, Weight] : Starts)
    countTurn(*Block, Weight, *Turns);
  makeCounterLocal(M, *Turns, "turns");
}

} // namespace kernelc
