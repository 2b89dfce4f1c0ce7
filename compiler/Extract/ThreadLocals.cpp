// A device thread lasts for one call of a kernel's body, so its `thread_local` variables are locals of that
// body, passed down to the functions that use them. Clang's guards, which are thread-local too, then
// construct each variable at its first use.
//
// Destructors run when the body ends, latest first. The places that register one are numbered, and a thread
// keeps those that it has passed as a list:
//
//   at place k:   next[k] = latest; latest = k;
//   at the end:   while (latest != 0) { k = latest; latest = next[k]; destructor_k(); }
#include "Extract/ThreadLocals.h"

#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "Unit/Mangling.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {

constexpr StringLiteral ThreadExitAttribute = "kernelc-at-thread-exit";

bool markThreadExitCall(CallInst &Registration) {
  auto *Destructor = dyn_cast<Function>(Registration.getArgOperand(0));
  Value *Object = Registration.getArgOperand(1);
  if (auto *Address = dyn_cast<IntrinsicInst>(Object);
      Address && Address->getIntrinsicID() == Intrinsic::threadlocal_address)
    Object = Address->getArgOperand(0);
  if (!Destructor || Destructor->arg_size() != 1 || !isa<Constant>(Object))
    return false;
  IRBuilder<> B(&Registration);
  B.CreateCall(Destructor, Object)->addFnAttr(Attribute::get(B.getContext(), ThreadExitAttribute));
  Registration.replaceAllUsesWith(Constant::getNullValue(Registration.getType()));
  return true;
}

namespace {

struct ExitCall {
  CallInst *Call;
  GlobalVariable *Next;
};

} // namespace

static GlobalVariable *addThreadLocalNumber(Module &M, StringRef Name) {
  Type *Number = Type::getInt32Ty(M.getContext());
  return new GlobalVariable(M, Number, false, GlobalValue::InternalLinkage, Constant::getNullValue(Number),
                            Name, nullptr, GlobalValue::GeneralDynamicTLSModel);
}

/// Emits the loop before `Return`, for those of `Calls` that the kernel can reach.
static void emitDestructors(ReturnInst &Return, ArrayRef<ExitCall> Calls, GlobalVariable &Latest) {
  Function &Body = *Return.getFunction();
  const SetVector<Function *> Reached = findCallees(Body);
  if (none_of(Calls, [&](const ExitCall &Each) { return Reached.contains(Each.Call->getFunction()); }))
    return;
  BasicBlock *Head = Return.getParent()->splitBasicBlock(&Return);
  BasicBlock *End = Head->splitBasicBlock(&Return);
  Head->getTerminator()->eraseFromParent();
  IRBuilder<> B(Head);
  B.SetCurrentDebugLocation(Return.getDebugLoc());
  SwitchInst *Switch = B.CreateSwitch(B.CreateLoad(B.getInt32Ty(), &Latest), End);
  for (auto [Position, Each] : enumerate(Calls)) {
    if (!Reached.contains(Each.Call->getFunction()))
      continue;
    B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", &Body, End));
    Switch->addCase(B.getInt32(Position + 1), B.GetInsertBlock());
    B.CreateStore(B.CreateLoad(B.getInt32Ty(), Each.Next), &Latest);
    B.CreateCall(Each.Call->getCalledFunction(), Each.Call->getArgOperand(0));
    B.CreateBr(Head);
  }
}

static void moveExitCalls(Module &M) {
  SmallVector<ExitCall> Calls;
  SmallVector<ReturnInst *> Returns;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->hasFnAttr(ThreadExitAttribute))
        Calls.push_back({Call, addThreadLocalNumber(M, "next_destructor")});
      else if (isa<ReturnInst>(I) && !F.hasLocalLinkage())
        Returns.push_back(cast<ReturnInst>(&I));
  if (Calls.empty())
    return;
  GlobalVariable *Latest = addThreadLocalNumber(M, "latest_destructor");
  for (ReturnInst *Return : Returns)
    emitDestructors(*Return, Calls, *Latest);
  for (auto [Position, Each] : enumerate(Calls)) {
    IRBuilder<> B(Each.Call);
    B.CreateStore(B.CreateLoad(B.getInt32Ty(), Latest), Each.Next);
    B.CreateStore(B.getInt32(Position + 1), Latest);
    Each.Call->eraseFromParent();
  }
}

static Value *emitFreshCopy(GlobalVariable &V, IRBuilderBase &B) {
  Module &M = *V.getParent();
  const Align Alignment = M.getDataLayout().getPreferredAlign(&V);
  const std::uint64_t Size = M.getDataLayout().getTypeAllocSize(V.getValueType());
  AllocaInst *Copy = B.CreateAlloca(V.getValueType());
  Copy->setAlignment(Alignment);
  if (V.getInitializer()->isNullValue()) {
    B.CreateMemSet(Copy, B.getInt8(0), Size, Alignment);
    return Copy;
  }
  auto *Initial =
      new GlobalVariable(M, V.getValueType(), true, GlobalValue::PrivateLinkage, V.getInitializer());
  Initial->setAlignment(Alignment);
  B.CreateMemCpy(Copy, Alignment, Initial, Alignment, Size);
  return Copy;
}

void lowerThreadLocals(Module &M) {
  moveExitCalls(M);
  SmallVector<GlobalVariable *> Variables;
  for (GlobalVariable &V : M.globals())
    if (V.isThreadLocal() && V.hasInitializer())
      Variables.push_back(&V);
  for (Function &F : make_early_inc_range(M))
    if (F.getIntrinsicID() == Intrinsic::threadlocal_address)
      replaceCalls(M, F.getName(), [](IRBuilderBase &, CallInst &Call) { return Call.getArgOperand(0); });
    // A file that only declares a variable calls its initialiser "if there is one".
    else if (F.isDeclaration() && kindOfSymbol(F.getName()) == SymbolKind::ThreadLocalAccessor)
      replaceCalls(M, F.getName(), [](IRBuilderBase &, CallInst &) -> Value * { return nullptr; });
  if (Variables.empty())
    return;
  passAsArguments(M, Variables,
                  [](Function &, GlobalVariable &V, IRBuilderBase &B) { return emitFreshCopy(V, B); });
  dropUnused(M);
}

} // namespace kernelc
