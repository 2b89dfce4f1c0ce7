// Some variables cannot be globals on the device, because each launch or each thread has its own. All calls
// are direct, so such a variable can become a parameter of just the functions that lead to a use of it:
//
//     void kernel() { add(1); }               void kernel() { int* total = ...; add(1, total); }
//     void add(int n) { total += n; }         void add(int n, int* total) { *total += n; }
#include "IR/HiddenArguments.h"

#include "IR/ConstantBytes.h"
#include "IR/IRHelpers.h"
#include "Support/Assert.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace kernelc {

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

static void redirectCall(CallInst &Call, Function &New, ArrayRef<Value *> Added) {
  SmallVector<Value *> Arguments(Call.args());
  append_range(Arguments, Added);
  CallInst *Longer = IRBuilder<>(&Call).CreateCall(&New, Arguments);
  Longer->setAttributes(forgetMemoryEffects(Call.getAttributes(), Call.getContext()));
  Longer->setCallingConv(Call.getCallingConv());
  Call.replaceAllUsesWith(Longer);
  Call.eraseFromParent();
}

Function &addPointerParameter(Function &Old, function_ref<Value *(IRBuilderBase &)> Argument) {
  Function &New = *addParameters(Old, 1);
  for (User *U : to_vector(Old.users())) {
    IRBuilder<> B(cast<CallInst>(U));
    redirectCall(*cast<CallInst>(U), New, Argument(B));
  }
  Old.eraseFromParent();
  return New;
}

/// `passAsArguments`, for variables that no initialiser names.
static void passDown(Module &M, ArrayRef<GlobalVariable *> Variables, AddressSource Source) {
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
    // An address may now be that of a local, which a call marked `tail` promises not to touch.
    for (Instruction &I : instructions(*F))
      if (auto *Call = dyn_cast<CallInst>(&I))
        Call->setTailCall(false);
    IRBuilder<> B(M.getContext());
    B.SetInsertPointPastAllocas(F);
    for (GlobalVariable *V : Needed)
      Addresses[{F, V}] = Source(*F, *V, B);
  }

  for (auto [Old, New] : Replacements) {
    for (User *U : to_vector(Old->users())) {
      auto *Call = cast<CallInst>(U);
      SmallVector<Value *> Added;
      for (GlobalVariable *V : Needs[Old])
        Added.push_back(Addresses[{Call->getFunction(), V}]);
      redirectCall(*Call, *New, Added);
    }
    Old->eraseFromParent();
  }
  for (GlobalVariable *V : Variables)
    for (Use &U : make_early_inc_range(V->uses()))
      if (auto *I = dyn_cast<Instruction>(U.getUser()))
        U.set(Addresses[{I->getFunction(), V}]);
}

/// The constants whose initialisers lead to one of `Targets`, to any depth.
static SmallVector<GlobalVariable *> findTablesLeadingTo(Module &M, ArrayRef<GlobalVariable *> Targets) {
  SmallVector<GlobalVariable *> Tables;
  const SmallPtrSet<GlobalVariable *, 8> Wanted(from_range, Targets);
  for (GlobalVariable &V : M.globals())
    if (any_of(findPointees(V), [&](GlobalVariable *Pointee) { return Wanted.contains(Pointee); }))
      Tables.push_back(&V);
  return Tables;
}

/// Writes the table's initialiser into the table.
static void emitFill(IRBuilderBase &B, GlobalVariable &Table) {
  Module &M = *Table.getParent();
  const ConstantBytes Content = layOutConstant(*Table.getInitializer(), M.getDataLayout());
  const Align Alignment = *Table.getAlign();
  std::uint64_t AddressBytes = 0;
  for (const ConstantBytes::Address &Part : Content.Addresses)
    AddressBytes += M.getDataLayout().getTypeStoreSize(Part.Value->getType());
  if (AddressBytes < Content.Bytes.size()) {
    Constant *Bytes = ConstantDataArray::get(M.getContext(), Content.Bytes);
    auto *Source = new GlobalVariable(M, Bytes->getType(), true, GlobalValue::PrivateLinkage, Bytes);
    Source->setAlignment(Alignment);
    B.CreateMemCpy(&Table, Alignment, Source, Alignment, Content.Bytes.size());
  }
  for (const auto &[Offset, Address] : Content.Addresses)
    B.CreateAlignedStore(Address, B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), &Table, Offset),
                         commonAlignment(Alignment, Offset));
}

void makeTablesLocal(Module &M, ArrayRef<GlobalVariable *> Chosen) {
  if (Chosen.empty())
    return;
  SetVector<GlobalVariable *> Tables(from_range, Chosen);
  Tables.insert_range(findTablesLeadingTo(M, Chosen));
  for (GlobalVariable *Table : Tables) {
    KERNELC_ASSERT(Table->isConstant() && "threads would not see each other's changes");
    Table->setAlignment(M.getDataLayout().getPreferredAlign(Table));
  }
  for (Function &Root : M) {
    if (Root.isDeclaration() || Root.hasLocalLinkage())
      continue;
    IRBuilder<> B(M.getContext());
    B.SetInsertPointPastAllocas(&Root);
    for (GlobalVariable *V : findVariablesUsedBy(Root))
      if (Tables.contains(V))
        emitFill(B, *V);
  }
  for (GlobalVariable *Table : Tables)
    Table->setInitializer(nullptr);
  passDown(M, Tables.getArrayRef(), [](Function &, GlobalVariable &Table, IRBuilderBase &B) {
    AllocaInst *Copy = B.CreateAlloca(Table.getValueType());
    Copy->setAlignment(*Table.getAlign());
    return Copy;
  });
  for (GlobalVariable *Table : Tables) {
    Table->removeDeadConstantUsers();
    KERNELC_ASSERT(Table->use_empty() && "every use has become a local or a parameter");
    Table->eraseFromParent();
  }
}

void passAsArguments(Module &M, ArrayRef<GlobalVariable *> Variables, AddressSource Source) {
  // A table that holds one of the addresses is no longer the same for every caller.
  makeTablesLocal(M, findTablesLeadingTo(M, Variables));
  passDown(M, Variables, Source);
}

void makeCounterLocal(Module &M, GlobalVariable &Counter, StringRef Name) {
  passAsArguments(M, &Counter, [&](Function &, GlobalVariable &, IRBuilderBase &B) {
    Value *Own = B.CreateAlloca(Counter.getValueType(), nullptr, Name);
    B.CreateStore(Constant::getNullValue(Counter.getValueType()), Own);
    return Own;
  });
  Counter.eraseFromParent();
}

} // namespace kernelc
