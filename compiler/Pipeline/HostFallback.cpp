#include "Pipeline/HostFallback.h"

#include "IR/IRHelpers.h"
#include "Support/DiagnosticTable.h"

using namespace llvm;

namespace kernelc {

static void warnAtCalls(const KernelFacts &Kernel, const Diagnostic &Problem,
                        std::vector<Diagnostic> &Warnings) {
  for (const Location &Call : Kernel.Calls) {
    // One algorithm may have several kernels.
    if (any_of(Warnings, [&](const Diagnostic &Earlier) { return Earlier.Error.Where == Call; }))
      continue;
    Warnings.push_back({{Call, diag::RunsOnHost(Problem.Error.Text)}, {}});
    if (Problem.Error.Where != Kernel.Where)
      Warnings.back().Notes.push_back({Problem.Error.Where, diag::CauseOfRunningOnHost()});
  }
}

static void removeKernel(Code &K, StringRef Body) {
  K.IR->getFunction(Body)->eraseFromParent();
  K.Kernels.pop_back(); // They are all empty still.
  dropUnused(*K.IR);
}

void leaveCallsToHost(Compilation &C, Code &K) {
  for (const KernelFacts &Kernel : C.Facts.Kernels) {
    if (!Kernel.MayRunOnHost)
      continue;
    Illegal Found = findIllegal(*K.IR, C.Facts, Kernel);
    // Until the device link, another file may still define what is missing.
    if (C.Link == LinkPlan::Never)
      append_range(Found.Errors, Found.Undefined);
    if (Found.Errors.empty())
      continue;
    warnAtCalls(Kernel, Found.Errors.front(), C.Warnings);
    C.LeftOut.insert(Kernel.Body);
    removeKernel(K, Kernel.Body);
    if (C.Debuggable)
      removeKernel(*C.Debuggable, Kernel.Body);
  }
  erase_if(C.Facts.Kernels, [&](const KernelFacts &Kernel) { return C.LeftOut.contains(Kernel.Body); });
}

} // namespace kernelc
