// On a GPU, lanes that come from different callers of an inlined function, or in different turns of a loop,
// do not normally run together. Programs rely on that when `count` adds for all the lanes in its mask at
// once:
//
//     for (int bin = 0; bin < 4; ++bin)
//       if (bin == mine) count(totals[bin]);
//
// The CPU device runs each lane until it waits, and then finds them all at one call. To tell them apart, each
// passes its *route*: a hash of the calls that it is in, and of the turn of each loop around those.
#include "Cpu/ActiveMask.h"

#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Unit/Unit.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace kernelc {

/// For each function that leads to `Callee`, its calls that do.
static MapVector<Function *, SmallVector<CallInst *>> findCallsLeadingTo(Function &Callee) {
  MapVector<Function *, SmallVector<CallInst *>> Found;
  auto AddCallsOf = [&](Function &Called) {
    for (User *U : Called.users())
      if (auto *Call = dyn_cast<CallInst>(U))
        Found[Call->getFunction()].push_back(Call);
  };
  AddCallsOf(Callee);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    AddCallsOf(*Found.begin()[Next].first);
  return Found;
}

static Value *emitHash(IRBuilderBase &B, Value *Before, Value *Added) {
  Value *Product = B.CreateMul(B.CreateAdd(Before, Added), B.getInt64(0x9e3779b97f4a7c15));
  return B.CreateXor(Product, B.CreateLShr(Product, 32));
}

/// Counts from zero whenever the loop is entered.
static Value *emitTurn(const Loop &Around) {
  BasicBlock *Header = Around.getHeader();
  IRBuilder<> B(Header, Header->begin());
  PHINode *Turn = B.CreatePHI(B.getInt64Ty(), pred_size(Header));
  B.SetInsertPoint(Header->getTerminator());
  Value *Next = B.CreateAdd(Turn, B.getInt64(1));
  for (BasicBlock *From : predecessors(Header))
    Turn->addIncoming(Around.contains(From) ? Next : B.getInt64(0), From);
  return Turn;
}

/// `F` finds its own route in `Route` when it starts, and leaves a longer one there before each of `Calls`.
static void extendRoute(Function &F, ArrayRef<CallInst *> Calls, GlobalVariable &Route) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  IRBuilder<> B(F.getContext());
  B.SetInsertPointPastAllocas(&F);
  Value *Own = B.CreateLoad(B.getInt64Ty(), &Route);
  DenseMap<const Loop *, Value *> Turns;
  for (auto [Position, Call] : enumerate(Calls)) {
    B.SetInsertPoint(Call);
    Value *Longer = emitHash(B, Own, B.getInt64(Position + 1));
    for (const Loop *Around = Loops.getLoopFor(Call->getParent()); Around; Around = Around->getParentLoop()) {
      Value *&Turn = Turns[Around];
      if (!Turn)
        Turn = emitTurn(*Around);
      Longer = emitHash(B, Longer, Turn);
    }
    B.CreateStore(Longer, &Route);
  }
}

void lowerActiveMask(Module &M) {
  Function *Asked = M.getFunction(symbolOf(Primitive::active_mask));
  if (!Asked)
    return;
  auto *Route =
      new GlobalVariable(M, Type::getInt64Ty(M.getContext()), false, GlobalValue::ExternalLinkage, nullptr);
  for (const auto &[F, Calls] : findCallsLeadingTo(*Asked))
    extendRoute(*F, Calls, *Route);
  replacePrimitive(M, Primitive::active_mask, [&](IRBuilderBase &B, CallInst &Call) {
    CallInst *InRuntime =
        emitCall(B, "__kernelc_cpu_lanes_on_route", Call.getType(), B.CreateLoad(B.getInt64Ty(), Route));
    InRuntime->getCalledFunction()->addFnAttr(SystemAttribute);
    return InRuntime;
  });
  makeCounterLocal(M, *Route, "route");
}

} // namespace kernelc
