// Code reaches such a variable through its *wrapper*, which calls the variable's *initialiser* and returns
// its address. The initialisers are aliases of one function, which calls a *step* for each variable. Only a
// variable's own step names it without going through the wrapper.
#include "Frontend/ThreadLocalInitializers.h"

#include "IR/IRHelpers.h"
#include "Unit/Mangling.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

static SmallSetVector<GlobalValue *, 8> findNamedBy(Function &F) {
  SmallSetVector<GlobalValue *, 8> Named;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands())
      if (auto *Mentioned = dyn_cast<Constant>(Operand); Mentioned && !isa<ConstantData>(Mentioned))
        Named.insert_range(findGlobals(*Mentioned));
  return Named;
}

/// The step of an array may only register a function that destroys it.
static bool initializes(Function &Step, GlobalValue &Variable) {
  return any_of(findNamedBy(Step), [&](GlobalValue *Named) {
    auto *Helper = dyn_cast<Function>(Named);
    return Named == &Variable ||
           (Helper && Helper->hasLocalLinkage() && Helper->getName().starts_with("__cxx_global_array_dtor") &&
            findNamedBy(*Helper).contains(&Variable));
  });
}

static GlobalValue *variableOf(GlobalAlias &Initializer) {
  for (User *U : Initializer.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      for (GlobalValue *Named : findNamedBy(*Call->getFunction()))
        if (Named->isThreadLocal())
          return Named;
  return nullptr;
}

static void replaceInitializer(GlobalAlias &Initializer, ArrayRef<Function *> Steps) {
  Module &M = *Initializer.getParent();
  IRBuilder<> B(M.getContext());
  Function *Own = Function::Create(FunctionType::get(B.getVoidTy(), false), Initializer.getLinkage(), "", M);
  Own->takeName(&Initializer);
  auto *IsDone = new GlobalVariable(M, B.getInt8Ty(), false, GlobalValue::PrivateLinkage, B.getInt8(0), "",
                                    nullptr, GlobalValue::GeneralDynamicTLSModel);
  B.SetInsertPoint(ReturnInst::Create(M.getContext(), BasicBlock::Create(M.getContext(), "", Own)));
  Value *IsFirst = B.CreateIsNull(B.CreateLoad(B.getInt8Ty(), IsDone));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(IsFirst, B.GetInsertPoint(), /*Unreachable=*/false));
  B.CreateStore(B.getInt8(1), IsDone);
  for (Function *Step : Steps)
    B.CreateCall(Step);
  Initializer.replaceAllUsesWith(Own);
  Initializer.eraseFromParent();
}

void separateThreadLocalInitializers(Module &M) {
  Function *All = M.getFunction("__tls_init");
  if (!All || All->isDeclaration())
    return;
  for (GlobalAlias &Initializer : make_early_inc_range(M.aliases())) {
    GlobalValue *Variable = Initializer.getAliasee() == All ? variableOf(Initializer) : nullptr;
    if (!Variable || kindOfSymbol(Initializer.getName()) != SymbolKind::ThreadLocalAccessor)
      continue;
    SmallVector<Function *> Steps;
    for (GlobalValue *Named : findNamedBy(*All))
      if (auto *Step = dyn_cast<Function>(Named); Step && initializes(*Step, *Variable))
        Steps.push_back(Step);
    if (!Steps.empty())
      replaceInitializer(Initializer, Steps);
  }
}

} // namespace kernelc
