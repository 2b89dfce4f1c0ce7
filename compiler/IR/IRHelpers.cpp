#include "IR/IRHelpers.h"

#include "Unit/Unit.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {

CallInst *emitCall(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
  const auto Types = to_vector(map_range(Arguments, [](const Value *V) { return V->getType(); }));
  Module &M = *B.GetInsertBlock()->getModule();
  return B.CreateCall(M.getOrInsertFunction(Name, FunctionType::get(Result, Types, false)), Arguments);
}

void emitUnsupported(IRBuilderBase &B, const Twine &Text) {
  emitCall(B, UnsupportedMarker, B.getVoidTy(), B.CreateGlobalString(Text.str()))
      ->addFnAttr(Attribute::NoMerge);
}

void replaceCalls(Module &M, StringRef Name, function_ref<Value *(IRBuilderBase &, CallInst &)> Make) {
  Function *Callee = M.getFunction(Name);
  if (!Callee)
    return;
  for (User *Use : to_vector(Callee->users())) {
    auto *Call = dyn_cast<CallInst>(Use);
    if (!Call || Call->getCalledOperand() != Callee)
      continue;
    IRBuilder<> B(Call);
    Value *Result = Make(B, *Call);
    if (!Call->use_empty())
      Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
}

void setLoopHints(Instruction &Latch, ArrayRef<StringRef> Hints) {
  LLVMContext &Context = Latch.getContext();
  SmallVector<Metadata *> Properties{nullptr};
  for (StringRef Hint : Hints)
    Properties.push_back(MDNode::get(Context, MDString::get(Context, Hint)));
  MDNode *Loop = MDNode::getDistinct(Context, Properties);
  Loop->replaceOperandWith(0, Loop);
  Latch.setMetadata(LLVMContext::MD_loop, Loop);
}

bool loadsVTablePointer(const Instruction &I) {
  const MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  return Tag && isa<LoadInst>(I) && Tag->isTBAAVtableAccess();
}

SmallSetVector<GlobalValue *, 4> findGlobals(Constant &C) {
  SmallSetVector<GlobalValue *, 4> Found;
  SmallSetVector<Constant *, 8> Parts;
  Parts.insert(&C);
  for (std::size_t I = 0; I < Parts.size(); ++I) {
    if (auto *Global = dyn_cast<GlobalValue>(Parts[I]))
      Found.insert(Global);
    else if (!isa<BlockAddress>(Parts[I]))
      for (Value *Operand : Parts[I]->operands())
        if (!isa<ConstantData>(Operand))
          Parts.insert(cast<Constant>(Operand));
  }
  return Found;
}

SetVector<GlobalVariable *> findPointees(GlobalVariable &Holder) {
  SetVector<GlobalVariable *> Found;
  auto AddNamedBy = [&](GlobalVariable &V) {
    if (V.hasInitializer())
      for (GlobalValue *Symbol : findGlobals(*V.getInitializer()))
        if (auto *Pointee = dyn_cast<GlobalVariable>(Symbol))
          Found.insert(Pointee);
  };
  AddNamedBy(Holder);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    AddNamedBy(*Found[Next]);
  return Found;
}

SetVector<Function *> findCallees(Function &Root) {
  SetVector<Function *> Found;
  Found.insert(&Root);
  for (std::size_t I = 0; I < Found.size(); ++I)
    for (Instruction &Step : instructions(*Found[I]))
      if (auto *Call = dyn_cast<CallBase>(&Step))
        if (auto *Callee = dyn_cast<Function>(Call->getCalledOperand()))
          Found.insert(Callee);
  return Found;
}

SetVector<GlobalVariable *> findVariablesUsedBy(Function &Root) {
  SetVector<GlobalVariable *> Used;
  for (Function *F : findCallees(Root))
    for (Instruction &I : instructions(*F))
      for (Value *Operand : I.operands())
        if (auto *Named = dyn_cast<Constant>(Operand); Named && !isa<ConstantData, Function>(Named))
          for (GlobalValue *Symbol : findGlobals(*Named))
            if (auto *V = dyn_cast<GlobalVariable>(Symbol); V && Used.insert(V))
              Used.insert_range(findPointees(*V));
  return Used;
}

SetVector<Function *> giveOwnCallees(ArrayRef<Function *> Roots) {
  SetVector<Function *> Own(from_range, Roots);
  DenseMap<Function *, Function *> Copies;
  for (std::size_t Next = 0; Next < Own.size(); ++Next)
    for (Instruction &I : instructions(*Own[Next])) {
      auto *Call = dyn_cast<CallInst>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee || Callee->isDeclaration())
        continue;
      if (ValueToValueMapTy Values; !Copies.contains(Callee))
        Own.insert(Copies[Callee] = CloneFunction(Callee, Values));
      Call->setCalledFunction(Copies[Callee]);
    }
  return Own;
}

DenseSet<const Function *> findRecursive(Module &M) {
  DenseSet<const Function *> Found;
  CallGraph Graph(M);
  for (auto Cycle = scc_begin(&Graph); !Cycle.isAtEnd(); ++Cycle)
    if (Cycle.hasCycle())
      for (const CallGraphNode *Node : *Cycle)
        Found.insert(Node->getFunction());
  return Found;
}

void dropUnused(Module &M) {
  ModuleAnalysisManager Unused;
  GlobalDCEPass().run(M, Unused);
}

std::string pathOf(const DILocalScope &Scope) {
  const DICompileUnit *Unit = Scope.getSubprogram()->getUnit();
  if (sys::path::is_absolute(Scope.getFilename()) || (Unit && Scope.getDirectory() == Unit->getDirectory()))
    return Scope.getFilename().str();
  SmallString<128> Path = Scope.getDirectory();
  sys::path::append(Path, Scope.getFilename());
  return Path.str().str();
}

} // namespace kernelc
