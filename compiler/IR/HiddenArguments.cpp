#include "IR/HiddenArguments.h"

#include "IR/IRHelpers.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace kernelc {

/// A table that holds the address of one of `Variables` is no longer constant, so each user builds its own.
static void localizeTables(Module &M, ArrayRef<GlobalVariable *> Variables) {
  SetVector<GlobalVariable *> Affected(Variables.begin(), Variables.end());
  for (std::size_t Before = 0; std::exchange(Before, Affected.size()) != Affected.size();)
    for (GlobalVariable &V : M.globals())
      if (V.hasInitializer() && any_of(findGlobals(*V.getInitializer()), [&](GlobalValue *Target) {
            return Affected.contains(dyn_cast<GlobalVariable>(Target));
          }))
        Affected.insert(&V);

  // Outer tables first, since building one uses the inner.
  for (GlobalVariable *Table : reverse(Affected.getArrayRef().drop_front(Variables.size()))) {
    convertUsersOfConstantsToInstructions({Table});
    DenseMap<Function *, AllocaInst *> Copies;
    for (Use &U : make_early_inc_range(Table->uses())) {
      auto *User = dyn_cast<Instruction>(U.getUser());
      if (!User)
        continue;
      AllocaInst *&Copy = Copies[User->getFunction()];
      if (!Copy) {
        IRBuilder<> B(&User->getFunction()->getEntryBlock(), User->getFunction()->getEntryBlock().begin());
        Copy = B.CreateAlloca(Table->getValueType());
        Copy->setAlignment(std::max(Copy->getAlign(), Table->getAlign().valueOrOne()));
        B.CreateStore(Table->getInitializer(), Copy);
      }
      U.set(Copy);
    }
    Table->setInitializer(nullptr);
  }
}

/// What was inferred about a function's memory accesses no longer holds once it has more pointers.
static AttributeList forgetMemoryEffects(AttributeList Attributes, LLVMContext &Context) {
  return Attributes.removeFnAttribute(Context, Attribute::Memory);
}

static Function *addParameters(Function &Old, std::size_t Count) {
  SmallVector<Type *> Types(Old.getFunctionType()->params());
  Types.append(Count, PointerType::getUnqual(Old.getContext()));
  Function *New =
      Function::Create(FunctionType::get(Old.getReturnType(), Types, false), Old.getLinkage(), "");
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->setAttributes(forgetMemoryEffects(Old.getAttributes(), Old.getContext()));
  New->copyMetadata(&Old, 0);
  Old.clearMetadata();
  New->takeName(&Old);
  New->splice(New->begin(), &Old);
  for (auto [From, To] : zip(Old.args(), New->args()))
    From.replaceAllUsesWith(&To);
  return New;
}

void passAsArguments(Module &M, ArrayRef<GlobalVariable *> Variables, AddressSource Source) {
  localizeTables(M, Variables);
  convertUsersOfConstantsToInstructions(SmallVector<Constant *>(Variables));

  DenseMap<Function *, SmallVector<GlobalVariable *>> Needs;
  for (GlobalVariable *V : Variables) {
    SetVector<Function *> Users;
    auto AddUsers = [&](Value &Used) {
      for (User *U : Used.users())
        if (auto *I = dyn_cast<Instruction>(U))
          Users.insert(I->getFunction());
    };
    AddUsers(*V);
    for (std::size_t I = 0; I < Users.size(); ++I) {
      Needs[Users[I]].push_back(V);
      AddUsers(*Users[I]);
    }
  }

  DenseMap<std::pair<Function *, GlobalVariable *>, Value *> Addresses;
  MapVector<Function *, Function *> Replacements;
  for (Function *F : to_vector(make_pointer_range(M))) {
    const SmallVector<GlobalVariable *> Needed = Needs.lookup(F);
    if (Needed.empty())
      continue;
    if (F->hasLocalLinkage()) {
      Function *New = Replacements[F] = addParameters(*F, Needed.size());
      for (auto [V, Parameter] : zip(Needed, drop_begin(New->args(), F->arg_size())))
        Addresses[{New, V}] = &Parameter;
      continue;
    }
    F->setAttributes(forgetMemoryEffects(F->getAttributes(), M.getContext()));
    IRBuilder<> B(M.getContext());
    B.SetInsertPointPastAllocas(F);
    for (GlobalVariable *V : Needed)
      Addresses[{F, V}] = Source(*F, *V, B);
  }

  for (auto [Old, New] : Replacements) {
    for (User *U : to_vector(Old->users())) {
      auto *Call = cast<CallInst>(U);
      SmallVector<Value *> Arguments(Call->args());
      for (GlobalVariable *V : Needs[Old])
        Arguments.push_back(Addresses[{Call->getFunction(), V}]);
      CallInst *Longer = IRBuilder<>(Call).CreateCall(New, Arguments);
      Longer->setAttributes(forgetMemoryEffects(Call->getAttributes(), M.getContext()));
      Longer->setCallingConv(Call->getCallingConv());
      Call->replaceAllUsesWith(Longer);
      Call->eraseFromParent();
    }
    Old->eraseFromParent();
  }
  for (GlobalVariable *V : Variables)
    for (Use &U : make_early_inc_range(V->uses()))
      if (auto *I = dyn_cast<Instruction>(U.getUser()))
        U.set(Addresses[{I->getFunction(), V}]);
}

} // namespace kernelc
