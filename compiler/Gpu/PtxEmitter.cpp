#include "Gpu/PtxEmitter.h"

#include "Gpu/PtxRepairs.h"
#include "IR/IRHelpers.h"
#include "IR/Optimizer.h"
#include "Support/DiagnosticTable.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {

static void collectErrors(const DiagnosticInfo *Info, void *Errors) {
  if (Info->getSeverity() != DS_Error)
    return;
  raw_string_ostream Out(*static_cast<std::string *>(Errors));
  DiagnosticPrinterRawOStream Printer(Out);
  Info->print(Printer);
}

/// PTX defines a variable before any whose initialiser names it. The back end would see to that itself, but
/// in the order of their addresses in this process, which differs from run to run.
static void putVariablesBeforeUsers(Module &M) {
  SmallPtrSet<GlobalVariable *, 16> Seen;
  auto Place = [&](auto &Self, GlobalVariable *V) -> void {
    if (!V || !Seen.insert(V).second)
      return;
    if (V->hasInitializer())
      for (GlobalValue *Named : findGlobals(*V->getInitializer()))
        Self(Self, dyn_cast<GlobalVariable>(Named));
    M.removeGlobalVariable(V);
    M.insertGlobalVariable(V);
  };
  for (GlobalVariable *V : to_vector(make_pointer_range(M.globals())))
    Place(Place, V);
}

Expected<std::string> emitPtx(const Module &M, const Architecture &Target) {
  std::string Errors;
  if (raw_string_ostream Out(Errors); verifyModule(M, &Out))
    return createStringError(diag::InvalidDeviceCode(Errors));

  const std::unique_ptr<Module> Copy = CloneModule(M);
  putVariablesBeforeUsers(*Copy);
  const std::unique_ptr<TargetMachine> Machine = createGpuMachine(Target);
  SmallString<0> Ptx;
  {
    raw_svector_ostream Out(Ptx);
    legacy::PassManager Passes;
    Passes.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
    Machine->addPassesToEmitFile(Passes, Out, nullptr, CodeGenFileType::AssemblyFile);
    M.getContext().setDiagnosticHandlerCallBack(collectErrors, &Errors);
    Passes.run(*Copy);
    M.getContext().setDiagnosticHandlerCallBack(nullptr);
  }
  if (!Errors.empty())
    return createStringError(diag::RejectedByBackEnd(Target.Name, Errors));
  return repairPtx(Ptx);
}

} // namespace kernelc
