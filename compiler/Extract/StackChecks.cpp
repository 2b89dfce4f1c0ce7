// A thread that overruns its stack faults, which on a GPU ends the whole context. Only recursion and
// allocations of run-time size can do that, because the driver provides for all other frames. So those are
// checked:
//
//   kernel:                  floor = stack pointer - the bytes that the launch gives each thread
//   before a recursive call: if (stack pointer - floor < the callee's local variables) fail
//   before alloca(n):        if (stack pointer - floor < n + the local variables of later callees) fail
//
// "Local variables" include those of the callees that are not checked themselves. How many registers each
// frame saves is known only to the driver. They are covered by a margin, which the runtime adds below the
// floor.
//
// The checks must stay even where the depth is known. Unless a recursive function can end its thread,
// ptxas 13.0 assumes that a warp returns from it together. On Hopper it may not, and a later shuffle then
// reads wrong values.
#include "Extract/StackChecks.h"

#include "Extract/Failure.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {

/// A variable that is larger than any GPU thread's stack counts too. Its check makes it one, by moving it out
/// of the first block.
static bool isDynamicAlloca(const Instruction &I) {
  constexpr std::uint64_t LargestGpuStack = 512 << 10;
  const auto *Slot = dyn_cast<AllocaInst>(&I);
  return Slot && (!Slot->isStaticAlloca() || *Slot->getAllocationSize(I.getDataLayout()) > LargestGpuStack);
}

static Function *definedCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

/// The function's variables, and the copies that it passes by value.
static std::uint64_t localBytes(Function &F) {
  const DataLayout &Layout = F.getDataLayout();
  std::uint64_t Variables = 0;
  std::uint64_t LargestCall = 0;
  for (const Instruction &I : instructions(F)) {
    if (const auto *Slot = dyn_cast<AllocaInst>(&I); Slot && !isDynamicAlloca(I))
      Variables = alignTo(Variables, Slot->getAlign()) + *Slot->getAllocationSize(Layout);
    if (const auto *Call = dyn_cast<CallInst>(&I)) {
      std::uint64_t Copies = 0;
      for (unsigned Position = 0; Position < Call->arg_size(); ++Position)
        if (Type *Copied = Call->getParamByValType(Position))
          Copies += Layout.getTypeAllocSize(Copied);
      LargestCall = std::max(LargestCall, Copies);
    }
  }
  return Variables + LargestCall;
}

/// The most bytes that the function's values take at once, if each lives from its definition to its last use.
static std::uint64_t registerBytes(Function &F) {
  DenseMap<const Value *, unsigned> Positions;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (const Instruction &I : *Block)
      Positions.try_emplace(&I, Positions.size());
  std::vector<std::int64_t> Changes(Positions.size() + 1);
  auto Add = [&](const Value &V) {
    if (!V.getType()->isSized())
      return;
    const unsigned Start = Positions.lookup(&V);
    unsigned End = Start;
    for (const User *U : V.users())
      End = std::max(End, Positions.lookup(U));
    const auto Bytes = static_cast<std::int64_t>(alignTo(F.getDataLayout().getTypeAllocSize(V.getType()), 4));
    Changes[Start] += Bytes;
    Changes[End + 1] -= Bytes;
  };
  for_each(F.args(), Add);
  for_each(instructions(F), Add);
  std::int64_t Live = 0;
  std::int64_t Most = 0;
  for (const std::int64_t Change : Changes)
    Most = std::max(Most, Live += Change);
  return Most;
}

namespace {

/// Adds up some measure of frames along the calls that get no check.
class UncheckedDepth {
public:
  UncheckedDepth(const DenseSet<const Function *> &Recursive, std::uint64_t (*Measure)(Function &))
      : Recursive(Recursive), Measure(Measure) {}

  std::uint64_t from(Function &F) {
    if (const auto Found = Known.find(&F); Found != Known.end())
      return Found->second;
    const std::uint64_t Depth = Measure(F) + below(F);
    return Known[&F] = Depth;
  }

  std::uint64_t below(Function &F) {
    std::uint64_t Deepest = 0;
    for (const Instruction &I : instructions(F))
      if (Function *Callee = definedCallee(I); Callee && !Recursive.contains(Callee))
        Deepest = std::max(Deepest, from(*Callee));
    return Deepest;
  }

private:
  const DenseSet<const Function *> &Recursive;
  std::uint64_t (*Measure)(Function &);
  DenseMap<const Function *, std::uint64_t> Known;
};

} // namespace

bool mayOutgrowStack(Module &M) {
  return !findRecursive(M).empty() ||
         any_of(M, [](const Function &F) { return any_of(instructions(F), isDynamicAlloca); });
}

static std::uint32_t saturated(std::uint64_t Bytes) { return std::min<std::uint64_t>(Bytes, UINT32_MAX); }

SmallVector<StackEstimate> estimateStacks(Module &M, const UnitFacts &Facts) {
  // The return address, the hidden arguments of a check and alignment.
  constexpr std::uint64_t FixedBytes = 48;
  // For the failure itself, and for what later passes and the driver add: the math library and `printf`.
  constexpr std::uint64_t FixedMargin = 1024;

  if (!mayOutgrowStack(M))
    return SmallVector<StackEstimate>(Facts.Kernels.size());

  // The recursion in libraries is that of balanced trees and of sorting, which is never deep.
  DenseMap<const Function *, std::uint64_t> LevelBytes;
  CallGraph Graph(M);
  for (auto Cycle = scc_begin(&Graph); !Cycle.isAtEnd(); ++Cycle) {
    if (!Cycle.hasCycle() || all_of(*Cycle, [](CallGraphNode *Node) {
          return Node->getFunction()->hasFnAttribute(SystemAttribute);
        }))
      continue;
    std::uint64_t &Turn = LevelBytes[Cycle->front()->getFunction()];
    for (const CallGraphNode *Node : *Cycle)
      Turn += localBytes(*Node->getFunction()) + registerBytes(*Node->getFunction()) + FixedBytes;
  }

  const DenseSet<const Function *> Recursive = findRecursive(M);
  // Scheduling and unrolling keep more values alive than the code does now.
  UncheckedDepth Saved(Recursive, [](Function &F) { return 2 * registerBytes(F) + FixedBytes; });
  SmallVector<StackEstimate> Estimates;
  for (const KernelFacts &Kernel : Facts.Kernels) {
    Function &Body = *M.getFunction(Kernel.Body);
    std::uint64_t Level = 0;
    std::uint64_t Margin = Saved.below(Body);
    for (Function *F : findCallees(Body)) {
      Level = std::max(Level, LevelBytes.lookup(F));
      if (Recursive.contains(F))
        Margin = std::max(Margin, Saved.from(*F));
    }
    Estimates.push_back({saturated(Level), saturated(Margin + FixedMargin)});
  }
  return Estimates;
}

/// Its low bits are enough to measure distances, and do not look like a pointer to the analysis of accesses.
static Value *emitStackPointer(IRBuilderBase &B) {
  return B.CreatePtrToInt(B.CreateStackSave(), B.getInt32Ty());
}

Value *emitStackFloor(IRBuilderBase &B, Value *Bytes) {
  BasicBlock &Entry = *B.GetInsertBlock();
  Value *Floor = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(B.getInt32Ty());
  B.CreateStore(B.CreateSub(emitStackPointer(B), Bytes), Floor);
  return Floor;
}

/// The bytes that `Slot` asks for, as an `i64`. No stack has room for the largest.
static Value *emitRequest(IRBuilderBase &B, AllocaInst &Slot) {
  constexpr std::uint64_t TooMany = std::uint64_t{1} << 28;
  Value *Count = B.CreateBinaryIntrinsic(
      Intrinsic::umin, B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty()), B.getInt64(TooMany));
  const std::uint64_t Size = Slot.getDataLayout().getTypeAllocSize(Slot.getAllocatedType());
  Value *Bytes = B.CreateMul(Count, B.getInt64(std::min(Size, TooMany)));
  // The CPU device has more room only because its frames are larger. An array is not, so it weighs more.
  Value *Weight = B.CreateSelect(emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty()), B.getInt64(1),
                                 B.getInt64(detail::cpu_stack_factor));
  return B.CreateAdd(B.CreateMul(Bytes, Weight), B.getInt64(Slot.getAlign().value()));
}

/// The NVPTX back end makes every allocation of a constant size part of the frame, so one in a loop would
/// return the same memory each time. Adding the stack pointer's lowest bit, which is zero, keeps the size
/// unknown.
static void hideSize(IRBuilderBase &B, AllocaInst &Slot) {
  Value *Count = B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty());
  Value *Zero = B.CreateZExt(B.CreateAnd(emitStackPointer(B), 1), B.getInt64Ty());
  Slot.setOperand(0, B.CreateAdd(Count, Zero));
}

void insertStackChecks(Module &M) {
  Function *Fail = M.getFunction(FailFunction);
  if (!Fail)
    return;
  const DenseSet<const Function *> Recursive = findRecursive(M);
  UncheckedDepth Locals(Recursive, localBytes);
  SmallVector<std::pair<Instruction *, std::uint64_t>> Places;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (Function *Callee = definedCallee(I); Recursive.contains(Callee))
        Places.emplace_back(&I, Locals.from(*Callee));
      else if (isDynamicAlloca(I))
        Places.emplace_back(&I, Locals.below(F));

  Value *Message = nullptr;
  for (auto [Place, LocalBytes] : Places) {
    // A variable that follows a check in the first block would become an allocation at run time.
    BasicBlock &Entry = Place->getFunction()->getEntryBlock();
    if (Place->getParent() == &Entry)
      for (Instruction &I : make_early_inc_range(make_range(std::next(Place->getIterator()), Entry.end())))
        if (isa<AllocaInst>(I) && !isDynamicAlloca(I))
          I.moveBefore(Entry.begin());

    IRBuilder<> B(Place);
    if (DISubprogram *Scope = Place->getFunction()->getSubprogram(); Scope && !Place->getDebugLoc())
      B.SetCurrentDebugLocation(DILocation::get(M.getContext(), 0, 0, Scope));
    Value *Wanted = B.getInt64(LocalBytes);
    if (auto *Slot = dyn_cast<AllocaInst>(Place)) {
      Wanted = B.CreateAdd(emitRequest(B, *Slot), Wanted);
      hideSize(B, *Slot);
    }
    Value *Floor = B.CreateLoad(B.getInt32Ty(), M.getOrInsertGlobal(StackFloorVariable, B.getInt32Ty()));
    Value *Room = B.CreateSExt(B.CreateSub(emitStackPointer(B), Floor), B.getInt64Ty());
    Instruction *End = SplitBlockAndInsertIfThen(B.CreateICmpSLT(Room, Wanted), Place, /*Unreachable=*/true,
                                                 MDBuilder(M.getContext()).createUnlikelyBranchWeights());
    End->setDebugLoc(B.getCurrentDebugLocation());
    B.SetInsertPoint(End);
    if (!Message)
      Message = B.CreateGlobalString("stack overflow: recursion or a local array needs a larger stack than "
                                     "each thread has; raise KERNELC_STACK");
    // Inlined, it reports the line of the call or the array.
    InlineFunctionInfo Info;
    InlineFunction(*B.CreateCall(Fail, Message), Info);
  }
  Fail->setLinkage(GlobalValue::InternalLinkage);
  dropUnused(M);
}

} // namespace kernelc
