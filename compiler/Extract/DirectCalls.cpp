// A switch at the call is fastest: its callees can be inlined, and it folds away where the class is known.
// But N classes that each make a virtual call would have N switches of N cases. So where both the calls and
// their callees are many, the calls share one switch, in a function that is never inlined.
#include "Extract/DirectCalls.h"

#include "Extract/Failure.h"
#include "IR/IRHelpers.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

#include <map>

using namespace llvm;

namespace kernelc {

/// A switch is copied to this many calls, and to any number if it has no more callees than this.
constexpr std::size_t MaxCopied = 8;

static bool canTake(const Function &Target, const CallInst &Call) {
  return Target.getFunctionType() == Call.getFunctionType() && all_of(Target.args(), [&](const Argument &A) {
           return A.getParamByValType() == Call.getParamByValType(A.getArgNo());
         });
}

namespace {

/// A call whose callee depends on the value of `Selector`.
struct IndirectCall {
  CallInst *Call;
  TrackingVH<Value> Selector; ///< It may be the result of another such call, which is replaced.
  ArrayRef<Slot> Targets;
  StringRef Failure; ///< The message for any other value.
};

} // namespace

static BasicBlock *makeFailingBlock(const IndirectCall &Site, BasicBlock *Before) {
  IRBuilder<> B(BasicBlock::Create(Before->getContext(), "", Before->getParent(), Before));
  B.SetCurrentDebugLocation(Site.Call->getDebugLoc());
  emitFailure(B, Site.Failure);
  return B.CreateUnreachable()->getParent();
}

/// Replaces the call by a switch, whose default is the block that `MakeUnknown` puts before its argument.
static void emitSwitch(CallInst &Call, Value *Selector, ArrayRef<Slot> Targets,
                       function_ref<BasicBlock *(BasicBlock *)> MakeUnknown) {
  Function &F = *Call.getFunction();
  BasicBlock *Before = Call.getParent();
  BasicBlock *After = Before->splitBasicBlock(Call.getIterator());
  Before->getTerminator()->eraseFromParent();

  BasicBlock *Unknown = MakeUnknown(After);
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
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

static void expandInPlace(const IndirectCall &Site) {
  emitSwitch(*Site.Call, Site.Selector, Site.Targets,
             [&](BasicBlock *Before) { return makeFailingBlock(Site, Before); });
}

/// An artificial scope: it appears in no message, but lets the code inlined into it keep its positions.
static DebugLoc giveScope(Function &Dispatcher, const DISubprogram &Caller) {
  DIBuilder Builder(*Dispatcher.getParent(), true, Caller.getUnit());
  DISubprogram *Scope =
      Builder.createFunction(Caller.getFile(), "an indirect call", "", Caller.getFile(), Caller.getLine(),
                             Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), Caller.getLine(),
                             DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
  Dispatcher.setSubprogram(Scope);
  Builder.finalizeSubprogram(Scope);
  return DILocation::get(Dispatcher.getContext(), 0, 0, Scope);
}

/// The attributes of the call's arguments, without those of its result.
static AttributeList argumentAttributes(const CallInst &Call) {
  LLVMContext &Context = Call.getContext();
  AttributeList Kept = Call.getAttributes().removeFnAttributes(Context).removeAttributesAtIndex(
      Context, AttributeList::ReturnIndex);
  // Only a function without a result may have `sret`, and only one with the same result `returned`.
  for (unsigned Number = 0; Number < Call.arg_size(); ++Number)
    for (const Attribute::AttrKind Kind : {Attribute::StructRet, Attribute::Returned})
      Kept = Kept.removeParamAttribute(Context, Number, Kind);
  return Kept;
}

/// Defines a function that makes calls like this one. It takes their arguments and the selector. It returns
/// whether it knew the selector, so that a failure has the caller's line, and then their result if any.
static Function *defineDispatcher(const IndirectCall &Site) {
  const CallInst &Model = *Site.Call;
  IRBuilder<> B(Model.getContext());
  SmallVector<Type *> Parameters(Model.getFunctionType()->params());
  Parameters.push_back(Site.Selector->getType());
  SmallVector<Type *> Results = {B.getInt32Ty()};
  if (!Model.getType()->isVoidTy())
    Results.push_back(Model.getType());
  auto *Outcome = StructType::get(B.getContext(), Results);
  Function *F = Function::Create(FunctionType::get(Outcome, Parameters, false), GlobalValue::InternalLinkage,
                                 "__kernelc_dispatch", Site.Call->getModule());
  F->setAttributes(argumentAttributes(Model));
  F->addFnAttr(Attribute::NoInline);

  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", F));
  if (const DISubprogram *Caller = Model.getFunction()->getSubprogram())
    B.SetCurrentDebugLocation(giveScope(*F, *Caller));
  SmallVector<Value *> Arguments(make_pointer_range(F->args()));
  Value *Selector = Arguments.pop_back_val();
  CallInst *Call = B.CreateCall(Model.getFunctionType(), PoisonValue::get(B.getPtrTy()), Arguments);
  Call->setAttributes(Model.getAttributes().removeFnAttributes(B.getContext()));
  Value *Known = B.CreateInsertValue(PoisonValue::get(Outcome), B.getInt32(1), 0);
  B.CreateRet(Results.size() > 1 ? B.CreateInsertValue(Known, Call, 1) : Known);
  emitSwitch(*Call, Selector, Site.Targets, [&](BasicBlock *Before) {
    B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", F, Before));
    return B.CreateRet(Constant::getNullValue(Outcome))->getParent();
  });
  return F;
}

static void callDispatcher(const IndirectCall &Site, Function &Dispatcher) {
  CallInst &Call = *Site.Call;
  BasicBlock *Before = Call.getParent();
  BasicBlock *After = Before->splitBasicBlock(Call.getIterator());
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  SmallVector<Value *> Arguments(Call.args());
  Arguments.push_back(Site.Selector);
  CallInst *Outcome = B.CreateCall(&Dispatcher, Arguments);
  Outcome->setAttributes(Dispatcher.getAttributes().removeFnAttributes(B.getContext()));
  if (!Call.use_empty())
    Call.replaceAllUsesWith(B.CreateExtractValue(Outcome, 1));
  B.CreateCondBr(B.CreateIsNull(B.CreateExtractValue(Outcome, 0)), makeFailingBlock(Site, After), After);
  Call.eraseFromParent();
}

/// Returns the dispatchers that it defines.
static SmallVector<Function *> dispatch(ArrayRef<IndirectCall> Sites) {
  using Choices = std::vector<std::pair<std::uint64_t, Constant *>>;
  using Kind = std::tuple<FunctionType *, void *, Choices>;
  std::map<Kind, SmallVector<const IndirectCall *>> Alike;
  SmallVector<SmallVector<const IndirectCall *> *> Groups; // In the order of the code, as a map's is not.
  for (const IndirectCall &Site : Sites) {
    Choices Possible;
    SmallPtrSet<Constant *, 16> Callees;
    for (const Slot &Target : Site.Targets)
      if (canTake(*cast<Function>(Target.Content), *Site.Call)) {
        Possible.emplace_back(Target.Address, Target.Content);
        Callees.insert(Target.Content);
      }
    if (Callees.size() <= MaxCopied || Site.Call->getFunctionType()->isVarArg()) {
      expandInPlace(Site);
      continue;
    }
    auto &Group =
        Alike[{Site.Call->getFunctionType(), argumentAttributes(*Site.Call).getRawPointer(), Possible}];
    if (Group.empty())
      Groups.push_back(&Group);
    Group.push_back(&Site);
  }
  SmallVector<Function *> Dispatchers;
  for (const auto *Group : Groups) {
    if (Group->size() > MaxCopied)
      Dispatchers.push_back(defineDispatcher(*Group->front()));
    for (const IndirectCall *Site : *Group)
      if (Group->size() > MaxCopied)
        callDispatcher(*Site, *Dispatchers.back());
      else
        expandInPlace(*Site);
  }
  return Dispatchers;
}

/// Defines `ptr __kernelc_vtable_load(ptr)`, which stands for reading a vtable.
static Function *defineVTableLoad(Module &M, ArrayRef<Slot> Slots) {
  IRBuilder<> B(M.getContext());
  auto *F =
      cast<Function>(M.getOrInsertFunction("__kernelc_vtable_load", B.getPtrTy(), B.getPtrTy()).getCallee());
  BasicBlock *Entry = BasicBlock::Create(M.getContext(), "", F);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  emitFailure(B, "an object's class has no device code");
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

void makeCallsDirect(Module &M, LiveCode &Live) {
  SmallVector<IndirectCall> Virtual;
  SmallVector<Instruction *> SlotLoads;
  for (const auto &[Call, Choice] : Live.VirtualCalls) {
    SlotLoads.push_back(cast<Instruction>(Call->getCalledOperand()));
    Virtual.push_back(
        {Call, Choice.first, Choice.second, "a virtual call on an object whose class has no device code"});
  }
  Live.Symbols.insert_range(dispatch(Virtual));
  for (Instruction *Load : SlotLoads)
    Load->eraseFromParent();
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
  SmallVector<IndirectCall> ThroughPointers;
  for (GlobalValue *Symbol : Live.Symbols)
    if (auto *F = dyn_cast<Function>(Symbol))
      for (Instruction &I : instructions(*F))
        if (auto *Call = dyn_cast<CallInst>(&I); Call && !isa<Function, InlineAsm>(Call->getCalledOperand()))
          ThroughPointers.push_back(
              {Call, Call->getCalledOperand(), Functions,
               "a call through a pointer that is null, or to a function that has no device code"});
  SetVector<Function *> Callers;
  for (const IndirectCall &Site : ThroughPointers)
    Callers.insert(Site.Call->getFunction());
  for (Function *Dispatcher : dispatch(ThroughPointers)) {
    Live.Symbols.insert(Dispatcher);
    Callers.insert(Dispatcher);
  }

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
