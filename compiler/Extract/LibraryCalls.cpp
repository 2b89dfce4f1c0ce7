#include "Extract/LibraryCalls.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {
namespace {

/// `__NAME_chk` is `NAME` with `Count` more parameters, the first at `First`.
struct Fortified {
  StringLiteral Name;
  unsigned First;
  unsigned Count = 1;
};

constexpr Fortified FortifiedFunctions[] = {
    {"memcpy", 3},         {"memmove", 3},      {"memset", 3},  {"wmemcpy", 3},    {"wmemmove", 3},
    {"wmemset", 3},        {"stpcpy", 2},       {"strcpy", 2},  {"strcat", 2},     {"wcscpy", 2},
    {"strncpy", 3},        {"strncat", 3},      {"printf", 0},  {"sprintf", 1, 2}, {"vsprintf", 1, 2},
    {"snprintf", 2, 2},    {"vsnprintf", 2, 2}, {"fprintf", 1}, {"vfprintf", 1},   {"vprintf", 0},
    {"explicit_bzero", 2}, {"mempcpy", 3},      {"stpncpy", 3}};

SmallVector<CallInst *> callsOf(Function *F) {
  SmallVector<CallInst *> Calls;
  if (!F)
    return Calls;
  for (User *U : to_vector(F->users())) {
    auto *Call = dyn_cast<CallBase>(U);
    if (Call && Call->getCalledFunction() == F)
      Calls.push_back(isa<InvokeInst>(Call) ? changeToCall(cast<InvokeInst>(Call)) : cast<CallInst>(Call));
  }
  return Calls;
}

void dropChecks(Module &M, const Fortified &Entry) {
  for (CallInst *Call : callsOf(M.getFunction(("__" + Entry.Name + "_chk").str()))) {
    auto Without = [&](auto List) {
      List.erase(List.begin() + Entry.First, List.begin() + Entry.First + Entry.Count);
      return List;
    };
    FunctionType *Checked = Call->getFunctionType();
    auto *Plain =
        FunctionType::get(Call->getType(), Without(to_vector(Checked->params())), Checked->isVarArg());
    Call->replaceAllUsesWith(IRBuilder<>(Call).CreateCall(M.getOrInsertFunction(Entry.Name, Plain),
                                                          Without(SmallVector<Value *>(Call->args()))));
    Call->eraseFromParent();
  }
}

/// The support library cannot define these under their own names: the host's back end calls them too.
void redirectMemoryFunction(Module &M, StringRef Name) {
  Function *F = M.getFunction(Name);
  if (!F)
    return;
  FunctionCallee Own = M.getOrInsertFunction(("__kernelc_" + Name).str(), F->getFunctionType());
  for (CallInst *Call : callsOf(F))
    Call->setCalledFunction(Own);
}

} // namespace

void normalizeLibraryCalls(Module &M) {
  for (const Fortified &Entry : FortifiedFunctions)
    dropChecks(M, Entry);
  for (StringRef Name : {"memcpy", "memmove", "memset"})
    redirectMemoryFunction(M, Name);
}

} // namespace kernelc
