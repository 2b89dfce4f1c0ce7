// Arithmetic is inlined wherever it is called, because a call would put its operands in local memory. Code
// that uses the C++ library is different: `std::string`'s `append` may be reached in a hundred ways, and the
// driver's compiler takes more than twice as long for twice as large a function. But such code calls the heap
// anyway, which costs far more than a call. So a function stays a function if its copies would add much,
// where "much" is little for one that makes calls of its own.
//
// The copies are counted before anything is inlined. Each function is weighed once it has been simplified,
// which is before its callers are.
#include "IR/Inlining.h"

#include "IR/IRHelpers.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {

constexpr StringLiteral CopiesAttribute = "kernelc-copies";
constexpr StringLiteral KeptApartAttribute = "kernelc-kept-apart";
constexpr std::uint64_t MaxCountedCopies = 1000000;

namespace {

/// In instructions.
struct Allowance {
  std::uint64_t Small; ///< A function up to this size is inlined however often it is called,
  std::uint64_t Added; ///< and a larger one if its copies after the first add no more than this.
};

} // namespace

constexpr Allowance ForArithmetic = {200, 30000};
constexpr Allowance ForCallers = {24, 200};

// In instructions. Past these, a second copy costs more in compile time and instruction cache than it saves.
constexpr unsigned MaxInlinedCallee = 2500;
constexpr unsigned MaxGrownCaller = 15000;

static Function *definedCallee(const Instruction &I) {
  Function *Callee = isa<CallInst>(I) ? cast<CallInst>(I).getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

static SmallVector<Function *> calleesFirst(Module &M) {
  SmallVector<Function *> Order;
  CallGraph Graph(M);
  for (auto Cycle = scc_begin(&Graph); !Cycle.isAtEnd(); ++Cycle)
    for (const CallGraphNode *Node : *Cycle)
      if (Node->getFunction())
        Order.push_back(Node->getFunction());
  return Order;
}

void countCopies(Module &M) {
  const DenseSet<const Function *> Recursive = findRecursive(M);
  DenseMap<const Function *, std::size_t> Rank;
  for (auto [Position, F] : enumerate(calleesFirst(M)))
    Rank[F] = Position;
  DenseMap<Function *, std::uint64_t> Most;
  for (Function &Root : M) {
    if (Root.hasLocalLinkage() || Root.isDeclaration())
      continue;
    auto CallersFirst = findCallees(Root).takeVector();
    std::ranges::sort(CallersFirst, std::greater(), [&](const Function *F) { return Rank.lookup(F); });
    DenseMap<Function *, std::uint64_t> Ways;
    for (Function *F : CallersFirst) {
      const bool StaysApart = F == &Root || Recursive.contains(F) || F->hasFnAttribute(Attribute::NoInline);
      const std::uint64_t Copies = StaysApart ? 1 : std::min(Ways.lookup(F), MaxCountedCopies);
      Most[F] = std::max(Most.lookup(F), Copies);
      for (const Instruction &I : instructions(*F))
        if (Function *Callee = definedCallee(I))
          Ways[Callee] += Copies;
    }
  }
  for (auto [F, Copies] : Most)
    if (Copies > 1 && !F->hasFnAttribute(Attribute::AlwaysInline))
      F->addFnAttr(CopiesAttribute, std::to_string(Copies));
}

bool makesCalls(Function &F) {
  SmallSetVector<Function *, 8> Reached;
  Reached.insert(&F);
  for (std::size_t Next = 0; Next < Reached.size(); ++Next)
    for (const Instruction &I : instructions(*Reached[Next]))
      if (Function *Callee = definedCallee(I); Callee && !isa<UnreachableInst>(I.getParent()->back())) {
        if (Callee->hasFnAttribute(Attribute::NoInline))
          return true;
        Reached.insert(Callee);
      }
  return false;
}

/// Roughly, in instructions of the GPU.
static unsigned sizeOf(const Instruction &I) {
  if (isa<PHINode, GetElementPtrInst, CastInst, AllocaInst>(I) || I.isLifetimeStartOrEnd())
    return 0;
  return isa<MemIntrinsic>(I) || definedCallee(I) ? 1 + cast<CallInst>(I).arg_size() : 1;
}

void weighCopies(Function &F) {
  const std::uint64_t Copies = F.getFnAttributeAsParsedInteger(CopiesAttribute, 1);
  if (Copies == 1 || F.hasFnAttribute(Attribute::NoInline))
    return;
  std::uint64_t Size = 0;
  for (const Instruction &I : instructions(F))
    Size += sizeOf(I);
  const bool OnlyFails = none_of(instructions(F), IsaPred<ReturnInst>);
  auto Exceeds = [&](Allowance Limit) { return Size > Limit.Small && Size * (Copies - 1) > Limit.Added; };
  if (Exceeds(ForArithmetic) || (Exceeds(ForCallers) && (OnlyFails || makesCalls(F)))) {
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::NoMerge); // A failure in it is reported at the line of its call.
    F.addFnAttr(KeptApartAttribute);
  }
}

void forgetCopies(Module &M) {
  for (Function &F : M)
    F.removeFnAttr(CopiesAttribute);
}

bool allowAllCopies(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    if (F.hasFnAttribute(KeptApartAttribute)) {
      F.removeFnAttr(KeptApartAttribute);
      F.removeFnAttr(Attribute::NoInline);
      Changed = true;
    }
  return Changed;
}

bool inlineRemainingCalls(Module &M) {
  const DenseSet<const Function *> Recursive = findRecursive(M);
  bool Changed = false;
  for (Function *Caller : calleesFirst(M)) {
    if (Caller->hasMinSize())
      continue;
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(*Caller))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->getCalledFunction() && !Call->isNoInline())
        Calls.push_back(Call);
    unsigned Size = Caller->getInstructionCount();
    for (CallInst *Call : Calls) {
      Function &Callee = *Call->getCalledFunction();
      if (Callee.isDeclaration() || Recursive.contains(&Callee) || !isInlineViable(Callee).isSuccess())
        continue;
      const unsigned Added = Callee.getInstructionCount();
      InlineFunctionInfo Info;
      if ((Callee.hasOneUse() || (Added <= MaxInlinedCallee && Size + Added <= MaxGrownCaller)) &&
          InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess()) {
        Size += Added;
        Changed = true;
      }
    }
  }
  dropUnused(M);
  return Changed;
}

} // namespace kernelc
