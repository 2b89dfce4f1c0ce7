#include "Host/HostAdditions.h"

#include "Host/DebugUnits.h"
#include "Host/Registration.h"
#include "IR/IRHelpers.h"
#include "Support/DiagnosticTable.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace kernelc {

/// A kernel's host function is only its name. Its body stays if other files have yet to be linked, because
/// what that calls is what pulls their objects out of an archive.
static void disableKernel(Function &F, StringRef Name, bool KeepsBody) {
  if (!KeepsBody) {
    F.dropAllReferences();
    IRBuilder<>(BasicBlock::Create(F.getContext(), "", &F)).CreateRetVoid();
  }
  F.removeFnAttr(Attribute::NoUnwind);
  IRBuilder<> B(F.getContext());
  B.SetInsertPointPastAllocas(&F);
  emitCall(B, "__kernelc_called_on_host", B.getVoidTy(), B.CreateGlobalString(Name));
}

void addToHost(const HostAdditions &Additions, Module &Host) {
  for (const HostAdditions::Kernel &Kernel : Additions.Kernels)
    if (Function *F = Host.getFunction(Kernel.Symbol); F && !F->isDeclaration())
      disableKernel(*F, Kernel.Name, !Additions.LinkMarker.empty());

  SmallVector<std::pair<format::symbol_key, Constant *>> Symbols;
  for (const auto &[Key, Name] : Additions.Symbols)
    if (GlobalValue *Symbol = Host.getNamedValue(Name); Symbol && !Symbol->isThreadLocal())
      Symbols.emplace_back(Key, Symbol);
  if (!Additions.LinkMarker.empty()) {
    // Linking without the device link then fails, rather than the first launch.
    GlobalVariable *Marker = Host.getOrInsertGlobal(Additions.LinkMarker, Type::getInt8Ty(Host.getContext()));
    Marker->setVisibility(GlobalValue::HiddenVisibility);
    Symbols.emplace_back(symbolKey(Additions.LinkMarker), Marker);
  }
  if (!Symbols.empty() || !Additions.Registration.empty())
    addHostSymbols(Host, Symbols);

  if (!Additions.Unit.empty())
    embedBufferInModule(Host, MemoryBufferRef(Additions.Unit, "unit"), UnitSection);
  if (Additions.Registration.empty())
    return;
  std::unique_ptr<Module> Registration =
      cantFail(parseBitcodeFile(MemoryBufferRef(Additions.Registration, "kernelc"), Host.getContext()));
  if (Linker::linkModules(Host, std::move(Registration)))
    Host.getContext().emitError(diag::CannotRegister());
  mergeDebugUnits(Host);
}

} // namespace kernelc
