#include "Gpu/PtxEmitter.h"

#include "IR/Optimizer.h"

#include "llvm/ADT/StringExtras.h"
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

/// In PTX, as in a file name under -g, a string ends at its first quote even after a backslash.
static std::string withoutEscapedQuotes(StringRef Ptx) { return join(split(Ptx, R"(\")"), R"(\042)"); }

/// LLVM writes this hint for a load that it widened over a gap, whatever the PTX version. It needs 8.3.
static std::string withoutUsedBytesHints(StringRef Ptx) {
  std::string Kept;
  for (StringRef Line : split(Ptx.rtrim('\n'), '\n'))
    if (!Line.starts_with("\t.pragma \"used_bytes_mask"))
      Kept.append(Line).push_back('\n');
  return Kept;
}

Expected<std::string> emitPtx(const Module &M, const Architecture &Target) {
  std::string Errors;
  if (raw_string_ostream Out(Errors); verifyModule(M, &Out))
    return createStringError("kernelc made invalid device code, which is a bug in kernelc: " + Errors);

  const std::unique_ptr<Module> Copy = CloneModule(M);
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
    return createStringError("device code cannot be compiled for " + Target.Name + ": " + Errors);
  return withoutEscapedQuotes(withoutUsedBytesHints(Ptx));
}

} // namespace kernelc
