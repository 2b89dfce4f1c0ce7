#include "Pipeline/Pipeline.h"

#include "Cpu/CpuLowering.h"
#include "Extract/ConstantIdentity.h"
#include "Extract/DirectCalls.h"
#include "Extract/Globals.h"
#include "Extract/Isolation.h"
#include "Extract/SupportLibrary.h"
#include "Gpu/GpuLowering.h"
#include "Gpu/PtxEmitter.h"
#include "IR/Optimizer.h"
#include "IR/Positions.h"
#include "Portable/Legality.h"
#include "Portable/MathFunctions.h"
#include "Portable/Simplification.h"
#include "Portable/StrictMath.h"
#include "Portable/Variadics.h"
#include "Portable/X86Intrinsics.h"
#include "Support/Installation.h"
#include "Support/Ptxas.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Process.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <chrono>

using namespace llvm;

namespace kernelc {

/// Runs one stage. `KERNELC_STAGES=time` prints how long each takes; a stage's name prints the IR after it.
template <class Work> static auto stage(StringRef Name, const Module &M, Work Run) {
  static const std::string Asked = sys::Process::GetEnv("KERNELC_STAGES").value_or("");
  const auto Start = std::chrono::steady_clock::now();
  const scope_exit Report([&] {
    const std::chrono::duration<double, std::milli> Taken = std::chrono::steady_clock::now() - Start;
    if (Asked == "time")
      errs() << llvm::format("%8.1f ms  ", Taken.count()) << Name << "\n";
    if (Asked == Name)
      errs() << M;
    if (!Asked.empty() && verifyModule(M, &errs()))
      reportFatalInternalError("invalid IR after stage '" + Name + "'");
  });
  return Run();
}

std::vector<Architecture> architecturesOf(const BuildFacts &Build) {
  const StringRef Asked = Build.Architectures;
  return cantFail(parseArchitectures(Asked.empty() ? StringRef(DefaultArchitecture) : Asked));
}

static Error emitImages(const Module &Gpu, const BuildFacts &Build, format::module &Module) {
  const std::optional<std::string> Ptxas = Build.EmbedsCubin ? findPtxas() : std::nullopt;
  if (Build.EmbedsCubin && !Ptxas)
    return createStringError(
        "--cubin needs ptxas, which was not found; install the CUDA toolkit or set CUDA_HOME");
  for (const Architecture &Target : architecturesOf(Build)) {
    format::image &Image = Module.images.emplace_back(Target.Number, Target.IsExact);
    if (Error E = emitPtx(Gpu, Target).moveInto(Image.ptx))
      return E;
    Assembled Code;
    if (Error E = Ptxas ? runPtxas(*Ptxas, Image.ptx, Target).moveInto(Code) : Error::success())
      return E;
    Image.cubin = std::move(Code.Cubin);
  }
  return Error::success();
}

static void describeTypes(const UnitFacts &Facts, std::set<std::string> Classes, format::module &Module) {
  TypeClosure Anchored(Facts.Tables);
  for (const format::anchor &Anchor : Facts.Tables.Anchors)
    Anchored.add(Anchor.type);
  Classes.merge(Anchored.VTables);
  for (const std::string &VTable : Classes)
    Module.classes.push_back(Facts.Tables.Classes.at(VTable).Record);
  Module.anchors = Facts.Tables.Anchors;
  Module.source = Facts.Source;
  Module.host_owner_vtable = symbolKey(HostOwnerVTable) + 16;
  copyUsedTypes(Facts.Tables, Module);
}

/// Leaves `Out.IsIncomplete` or errors, or else the code for both devices.
static Error generateCode(Unit &U, LinkPlan Link, std::set<std::string> &Classes, DeviceProgram &Out) {
  Module &M = *U.IR;
  UnitFacts &Facts = U.Facts;
  const Triple Host = M.getTargetTriple();
  const Architecture Oldest = architecturesOf(Facts.Build).front();
  const std::unique_ptr<TargetMachine> Machine = createGpuMachine(Oldest);

  if (Error E = stage("support", M, [&] { return linkSupportLibrary(M); }))
    return E;
  LiveCode Live = stage("reach", M, [&] { return findLiveCode(U); });
  Classes = Live.Classes;
  Out.IsOpen = Live.IsOpen;
  for (const Function *F : Live.AddressTaken)
    Out.Module.functions.push_back(symbolKey(F->getName()));
  stage("direct-calls", M, [&] { makeCallsDirect(M, Live); });
  stage("isolate", M, [&] { isolateDeviceCode(U, Live); });
  stage("portable", M, [&] {
    lowerVariadics(M);
    lowerX86Intrinsics(M);
    relaxStrictMath(M);
    canonicalizeMath(M);
  });
  if (wantsDebuggableCode(Facts.Build))
    Out.Cpu = CloneModule(M);

  M.setTargetTriple(Machine->getTargetTriple());
  M.setDataLayout(Machine->createDataLayout());
  stage("simplify", M, [&] { simplify(M, *Machine); });
  Illegal Found = stage("check", M, [&] { return findIllegal(U); });
  Out.Errors = std::move(Found.Errors);
  Out.Undefined = std::move(Found.Undefined);
  Out.IsIncomplete = !Out.Undefined.empty() || (Live.LacksVTables && Link != LinkPlan::Never) ||
                     (Live.IsOpen && Link == LinkPlan::Certain);
  if (!Out.Errors.empty() || Out.IsIncomplete)
    return Error::success();

  stage("globals", M, [&] {
    resolvePositions(M, Facts);
    const StringSet<> WithIdentity = findConstantsWithIdentity(M, Facts);
    bindGlobals(M, Facts, WithIdentity, &format::kernel::gpu);
    for (KernelFacts &Kernel : Facts.Kernels)
      Kernel.Record.cpu = Kernel.Record.gpu;
    if (!Out.Cpu) {
      Out.Cpu = CloneModule(M);
      return;
    }
    const std::unique_ptr<TargetMachine> CpuMachine = createCpuMachine(Host);
    runPasses(*Out.Cpu, *CpuMachine, "always-inline");
    markLibraryChecks(*Out.Cpu);
    runPasses(*Out.Cpu, *CpuMachine, "always-inline");
    resolvePositions(*Out.Cpu, Facts);
    bindGlobals(*Out.Cpu, Facts, WithIdentity, &format::kernel::cpu);
  });
  stage("cpu", *Out.Cpu, [&] { lowerForCpu(*Out.Cpu, Facts, Host); });
  if (Error E = stage("gpu", M, [&] { return lowerForGpu(M, Facts, *Machine, Oldest); }))
    return E;
  return stage("ptx", M, [&] { return emitImages(M, Facts.Build, Out.Module); });
}

Expected<DeviceProgram> compileKernels(Unit U, LinkPlan Link) {
  DeviceProgram Out;
  std::set<std::string> Classes;
  if (!U.Facts.Kernels.empty())
    if (Error E = generateCode(U, Link, Classes, Out))
      return E;
  if (Out.Module.images.empty()) {
    Out.Cpu.reset();
    Out.Module.functions.clear();
  } else {
    Out.Gpu = std::move(U.IR);
    for (const KernelFacts &Kernel : U.Facts.Kernels) {
      Out.Module.kernels.push_back(Kernel.Record);
      Out.CpuEntries.push_back(Kernel.Body);
    }
  }
  describeTypes(U.Facts, std::move(Classes), Out.Module);
  return Out;
}

} // namespace kernelc
