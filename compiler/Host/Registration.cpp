#include "Host/Registration.h"

#include "Host/DebugUnits.h"
#include "IR/IRHelpers.h"
#include "IR/Optimizer.h"
#include "Support/Assert.h"
#include "format/encoding.hpp"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace kernelc {

/// Before any constructor that a user can write, so that those can launch.
constexpr int RegistrationPriority = 100;

/// Symbols that stand for the module until `embedModule` replaces them.
constexpr StringLiteral PendingBytes = "kernelc.pending.bytes";
constexpr StringLiteral PendingSize = "kernelc.pending.size";

static GlobalVariable *addConstant(Module &M, Constant *Content, StringRef Name) {
  return new GlobalVariable(M, Content->getType(), true, GlobalValue::InternalLinkage, Content, Name);
}

static Function *addCaller(Module &M, StringRef Callee, Constant *Record) {
  IRBuilder<> B(M.getContext());
  Function *F = Function::Create(FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage,
                                 Callee + ".module", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  emitCall(B, Callee, B.getVoidTy(), Record);
  B.CreateRetVoid();
  return F;
}

void addHostSymbols(Module &M, ArrayRef<std::pair<format::symbol_key, Constant *>> Symbols) {
  IRBuilder<> B(M.getContext());
  StructType *EntryType = StructType::get(B.getInt64Ty(), B.getPtrTy());
  SmallVector<Constant *> Entries;
  for (auto [Key, Address] : Symbols)
    Entries.push_back(ConstantStruct::get(EntryType, B.getInt64(Key), Address));
  if (Entries.empty())
    Entries.push_back(Constant::getNullValue(EntryType));
  GlobalVariable *Table = addConstant(
      M, ConstantArray::get(ArrayType::get(EntryType, Entries.size()), Entries), "kernelc.symbols");
  // Writable whatever the relocation model, so that all objects agree on the section's flags.
  Table->setConstant(false);
  Table->setSection(SymbolSection);
  Table->setAlignment(Align(8));
  appendToUsed(M, Table);
}

std::unique_ptr<Module> buildRegistration(DeviceProgram &Program, const Triple &Host, LLVMContext &Context) {
  std::unique_ptr<Module> M =
      Program.Cpu ? std::move(Program.Cpu) : std::make_unique<Module>("kernelc", Context);
  M->setTargetTriple(Host);
  M->setDataLayout(createCpuMachine(Host)->createDataLayout());
  IRBuilder<> B(Context);

  // The host's optimiser adds calls of the C library, which must not find the support library's functions.
  const TargetLibraryInfoImpl Library(Host);
  for (Function &F : *M)
    if (LibFunc Which = NotLibFunc; F.hasLocalLinkage() && Library.getLibFunc(F.getName(), Which))
      F.setName(F.getName() + ".device");

  SmallVector<Constant *> Entries;
  for (const std::string &Name : Program.HostFunctions) {
    M->getFunction(Name)->setLinkage(GlobalValue::InternalLinkage);
    Entries.push_back(M->getFunction(Name));
  }
  auto Bound = [&](StringRef Prefix) {
    GlobalVariable *Symbol =
        M->getOrInsertGlobal((Prefix + SymbolSection).str(), ArrayType::get(B.getInt8Ty(), 0));
    Symbol->setVisibility(GlobalValue::HiddenVisibility);
    return Symbol;
  };
  Constant *Record = addConstant(
      *M,
      ConstantStruct::getAnon(
          {M->getOrInsertGlobal(PendingBytes, B.getInt8Ty()),
           ConstantExpr::getPtrToInt(M->getOrInsertGlobal(PendingSize, B.getInt8Ty()), B.getInt64Ty()),
           Bound("__start_"), Bound("__stop_"),
           addConstant(*M, ConstantArray::get(ArrayType::get(B.getPtrTy(), Entries.size()), Entries),
                       "kernelc.entries"),
           B.getInt64(Entries.size())}),
      "kernelc.record");
  appendToGlobalCtors(*M, addCaller(*M, "__kernelc_register", Record), RegistrationPriority);
  appendToGlobalDtors(*M, addCaller(*M, "__kernelc_unregister", Record), RegistrationPriority);
  mergeDebugUnits(*M);
  return M;
}

void embedModule(Module &Host, const format::module &Finished) {
  auto Replace = [&](StringRef Name, Constant *Value) {
    GlobalVariable *Pending = Host.getNamedGlobal(Name);
    KERNELC_ASSERT(Pending && "the constructor hands the record to the runtime, so no pass can drop it");
    Pending->replaceAllUsesWith(Value);
    Pending->eraseFromParent();
  };
  IRBuilder<> B(Host.getContext());
  const std::string Bytes = format::encode(Finished);
  Replace(PendingBytes,
          addConstant(Host, ConstantDataArray::getString(B.getContext(), Bytes), "kernelc.module"));
  Replace(PendingSize, ConstantExpr::getIntToPtr(B.getInt64(Bytes.size()), B.getPtrTy()));
}

} // namespace kernelc
