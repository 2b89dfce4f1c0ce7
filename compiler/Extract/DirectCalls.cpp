#include "Extract/DirectCalls.h"

#include "IR/IRHelpers.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {

static bool canTake(const Function &Target, const CallInst &Call) {
  return Target.getFunctionType() == Call.getFunctionType() && all_of(Target.args(), [&](const Argument &A) {
           return A.getParamByValType() == Call.getParamByValType(A.getArgNo());
         });
}

static void dispatch(CallInst &Call, Value *Selector, ArrayRef<Slot> Targets, StringRef Failure) {
  Function &F = *Call.getFunction();
  BasicBlock *Before = Call.getParent();
  BasicBlock *After = Before->splitBasicBlock(Call.getIterator());
  Before->getTerminator()->eraseFromParent();

  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F, After));
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  emitCall(B, "__kernelc_fail", B.getVoidTy(), B.CreateGlobalString(Failure));
  BasicBlock *Unknown = B.CreateUnreachable()->getParent();
  B.SetInsertPoint(Before);
  SwitchInst *Switch = B.CreateSwitch(B.CreatePtrToInt(Selector, B.getInt64Ty()), Unknown);
  PHINode *Result = Call.use_empty() ? nullptr : PHINode::Create(Call.getType(), 0, "", After->begin());

  DenseMap<Function *, BasicBlock *> Blocks;
  for (const Slot &Target : Targets) {
    auto *Callee = cast<Function>(Target.Content);
    if (!canTake(*Callee, Call) ||
        Switch->findCaseValue(B.getInt64(Target.Address)) != Switch->case_default())
      continue;
    BasicBlock *&Block = Blocks[Callee];
    if (!Block) {
      B.SetInsertPoint(Block = BasicBlock::Create(F.getContext(), "", &F, After));
      auto *Direct = cast<CallInst>(B.Insert(Call.clone()));
      Direct->setCalledFunction(Callee);
      Direct->setTailCall(false);
      B.CreateBr(After);
      if (Result)
        Result->addIncoming(Direct, Block);
    }
    Switch->addCase(B.getInt64(Target.Address), Block);
  }
  if (Result)
    Call.replaceAllUsesWith(Result);
  if (Result && Blocks.empty()) {
    Result->replaceAllUsesWith(PoisonValue::get(Result->getType()));
    Result->eraseFromParent();
  }
  Call.eraseFromParent();
}

/// Defines `ptr __kernelc_vtable_load(ptr)`, which stands for reading a vtable.
static Function *defineVTableLoad(Module &M, ArrayRef<Slot> Slots) {
  IRBuilder<> B(M.getContext());
  auto *F =
      cast<Function>(M.getOrInsertFunction("__kernelc_vtable_load", B.getPtrTy(), B.getPtrTy()).getCallee());
  BasicBlock *Entry = BasicBlock::Create(M.getContext(), "", F);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  emitCall(B, "__kernelc_fail", B.getVoidTy(), B.CreateGlobalString("an object's class has no device code"));
  BasicBlock *Unknown = B.CreateUnreachable()->getParent();
  B.SetInsertPoint(Entry);
  SwitchInst *Switch = B.CreateSwitch(B.CreatePtrToInt(F->getArg(0), B.getInt64Ty()), Unknown);
  DenseSet<std::uint64_t> Seen;
  DenseMap<Constant *, BasicBlock *> Blocks;
  for (const Slot &Read : Slots) {
    if (!Seen.insert(Read.Address).second)
      continue;
    BasicBlock *&Block = Blocks[Read.Content];
    if (!Block)
      ReturnInst::Create(M.getContext(), Read.Content, Block = BasicBlock::Create(M.getContext(), "", F));
    Switch->addCase(B.getInt64(Read.Address), Block);
  }
  return F;
}

static Constant *keyOf(const GlobalValue &Symbol) {
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(Symbol.getContext()), symbolKey(Symbol.getName())), Symbol.getType());
}

void makeCallsDirect(Module &M, const LiveCode &Live) {
  for (const auto &[Call, Choice] : Live.VirtualCalls) {
    auto *Load = cast<Instruction>(Call->getCalledOperand());
    dispatch(*Call, Choice.first, Choice.second,
             "a virtual call on an object whose class has no device code");
    Load->eraseFromParent();
  }
  Function *VTableLoad = defineVTableLoad(M, Live.Slots);
  for (LoadInst *Load : Live.VTableLoads) {
    IRBuilder<> B(Load);
    Load->replaceAllUsesWith(
        B.CreateBitOrPointerCast(B.CreateCall(VTableLoad, Load->getPointerOperand()), Load->getType()));
    Load->eraseFromParent();
  }
  for (StringRef Test : {"llvm.type.test", "llvm.public.type.test"})
    replaceCalls(M, Test, [](IRBuilderBase &B, CallInst &) { return B.getTrue(); });

  std::vector<Slot> Functions;
  for (Function *F : Live.AddressTaken)
    Functions.push_back({symbolKey(F->getName()), F});
  SmallVector<CallInst *> Indirect;
  for (GlobalValue *Symbol : Live.Symbols)
    if (auto *F = dyn_cast<Function>(Symbol))
      for (Instruction &I : instructions(*F))
        if (auto *Call = dyn_cast<CallInst>(&I); Call && !isa<Function, InlineAsm>(Call->getCalledOperand()))
          Indirect.push_back(Call);
  SetVector<Function *> Callers;
  for (CallInst *Call : Indirect)
    Callers.insert(Call->getFunction());
  for (CallInst *Call : Indirect)
    dispatch(*Call, Call->getCalledOperand(), Functions,
             "a call through a pointer that is null, or to a function that has no device code");

  for (std::size_t Next = 0; Next < Callers.size(); ++Next) {
    Callers[Next]->addFnAttr(PointerCallAttribute);
    for (User *U : Callers[Next]->users())
      if (auto *Call = dyn_cast<CallInst>(U); Call && Call->getCalledOperand() == Callers[Next])
        Callers.insert(Call->getFunction());
  }

  for (Function *F : Live.AddressTaken)
    F->replaceUsesWithIf(keyOf(*F), [](Use &U) {
      const auto *Call = dyn_cast<CallInst>(U.getUser());
      return !Call || !Call->isCallee(&U);
    });
  for (GlobalValue *Symbol : Live.Symbols)
    if (isVTableSymbol(Symbol->getName()))
      Symbol->replaceAllUsesWith(keyOf(*Symbol));
}

} // namespace kernelc
