#include "Driver/CompileJob.h"

#include "Driver/ClangFiles.h"
#include "Driver/Messages.h"
#include "Frontend/Action.h"
#include "Support/DiagnosticTable.h"

#include "clang/Basic/Stack.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <cstdlib>

using namespace clang;

namespace kernelc {

/// The last resort, for code that the checks let through and the back end cannot compile.
[[noreturn]] static void reportBackEndFailure(void *Source, const char *Reason, bool) {
  llvm::errs() << *static_cast<const std::string *>(Source) << ":1: error: " << diag::BackEndGaveUp(Reason)
               << "\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

int runCompileJob(std::vector<std::string> Arguments) {
  noteBottomOfStack();
  llvm::Expected<Options> Opts = takeOptions(Arguments);
  if (!Opts)
    return fail(Opts.takeError());

  DiagnosticOptions EarlyOptions;
  TextDiagnosticBuffer Early;
  DiagnosticsEngine EarlyEngine(DiagnosticIDs::create(), EarlyOptions, &Early, /*ShouldOwnClient=*/false);
  auto Invocation = std::make_shared<CompilerInvocation>();
  const bool IsValid = CompilerInvocation::CreateFromArgs(*Invocation, pointersTo(Arguments), EarlyEngine,
                                                          clangPath().c_str());

  auto CI = std::make_unique<CompilerInstance>(std::move(Invocation));
  CI->createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &Early);
  CI->createDiagnostics();
  Early.FlushDiagnostics(CI->getDiagnostics());
  if (!IsValid)
    return 1;
  if (CI->getLangOpts().CPlusPlus && !CI->getLangOpts().CPlusPlus20)
    return fail(diag::OldStandard());

  std::string Source =
      CI->getFrontendOpts().Inputs.empty() ? "kernelc" : CI->getFrontendOpts().Inputs.front().getFile().str();
  const llvm::ScopedFatalErrorHandler Handler(reportBackEndFailure, &Source);
  const FrontendOptions &Frontend = CI->getFrontendOpts();
  if (!Frontend.TimeTracePath.empty())
    llvm::timeTraceProfilerInitialize(Frontend.TimeTraceGranularity, "kernelc", Frontend.TimeTraceVerbose);
  const bool Succeeded = runFrontend(*CI, *Opts);
  if (llvm::timeTraceProfilerEnabled())
    if (llvm::Error E = llvm::timeTraceProfilerWrite(Frontend.TimeTracePath, ""))
      return fail(std::move(E));
  // The process is about to end, and freeing an AST takes a while.
  llvm::BuryPointer(std::move(CI));
  return Succeeded ? 0 : 1;
}

} // namespace kernelc
