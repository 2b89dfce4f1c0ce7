// Runs the common passes on the unit's code, copies the result for each target, and runs that target's passes
// on the copy.
#include "Pipeline/Pipeline.h"

#include "IR/Primitives.h"
#include "Pipeline/ModuleWriter.h"
#include "Pipeline/Passes.h"
#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <chrono>

using namespace llvm;

namespace kernelc {

using format::target_kind;

std::vector<Architecture> architecturesOf(const BuildFacts &Build) {
  const StringRef Asked = Build.Architectures;
  return cantFail(parseArchitectures(Asked.empty() ? StringRef(DefaultArchitecture) : Asked));
}

static Error checkNames(const PassOptions &Asked) {
  for (const std::string &Name : concat<const std::string>(Asked.PrintAfter, Asked.Disabled)) {
    Expected<const Pass &> Named = findPass(Name);
    if (!Named)
      return Named.takeError();
    if (Named->Role == Pass::Needed && is_contained(Asked.Disabled, Name))
      return createStringError(diag::RequiredPass(Name));
  }
  return Error::success();
}

static std::pair<Stage, StringRef> stageAndNameOf(const Code &K) {
  if (!K.Target)
    return {Common, "common"};
  if (K.Target == target_kind::gpu)
    return {Gpu, K.Gpu.Name};
  return K.Target == target_kind::cpu ? std::pair(Cpu, "cpu") : std::pair(Emulated, "emulated");
}

static void runPassesOn(Code &K, Compilation &C, const PassOptions &Asked) {
  const auto [Here, CodeName] = stageAndNameOf(K);
  for (const Pass &P : allPasses()) {
    if (!(P.RunsOn & Here) || !C.canGoOn() || is_contained(Asked.Disabled, P.Name))
      continue;
    const TimeTraceScope Traced(("kernelc " + P.Name).str(), CodeName);
    const auto Start = std::chrono::steady_clock::now();
    P.Run(C, K);
    const std::chrono::duration<double, std::milli> Taken = std::chrono::steady_clock::now() - Start;
    if (Asked.Time)
      errs() << llvm::format("%8.1f ms  ", Taken.count()) << P.Name << " (" << CodeName << ")\n";
    if (is_contained(Asked.PrintAfter, P.Name)) {
      errs() << "; after " << P.Name << " (" << CodeName << ")\n" << *K.IR;
      KERNELC_ASSERT(!verifyModule(*K.IR, &errs()));
    }
  }
}

/// Tiles use the tensor cores only on newer targets than the default, and Hopper's only on its exact one.
static std::vector<Architecture> architecturesForTiles(const BuildFacts &Build) {
  // How tiles describe a matrix to the copy engine means something else to a driver without this version.
  constexpr unsigned PtxVersionForTensorMaps = 85;
  std::string Names = spellArchitectures(architecturesOf(Build));
  const bool IsDefault = Build.Architectures.empty() || Build.IncludesDefaultTarget;
  if (IsDefault)
    Names += ",sm_80";
  if (IsDefault || is_contained(split(Names, ','), "sm_90"))
    Names += ("," + WarpgroupArchitecture).str();
  std::vector<Architecture> Cards = cantFail(parseArchitectures(Names));
  for (Architecture &Card : Cards)
    if (Card.Name == WarpgroupArchitecture)
      Card.PtxVersion = PtxVersionForTensorMaps;
  return Cards;
}

static std::vector<Code> copyForEachTarget(const Code &Shared, const BuildFacts &Build) {
  std::vector<Code> Targets;
  auto Add = [&](target_kind Kind, const Architecture &Card) {
    Targets.push_back({Kind, Card, CloneModule(*Shared.IR), nullptr, Shared.Kernels});
    Targets.back().aimAtGpu();
  };
  const bool UsesTiles = is_contained(primitivesIn(*Shared.IR), Primitive::has_warpgroups);
  for (const Architecture &Card : UsesTiles ? architecturesForTiles(Build) : architecturesOf(Build))
    Add(target_kind::gpu, Card);
  Add(target_kind::cpu, Shared.Gpu);
  if (Build.EmulatesGpu)
    Add(target_kind::emulated_gpu, Shared.Gpu);
  return Targets;
}

/// All the code for the CPU device, as one module.
static std::unique_ptr<Module> takeHostCode(MutableArrayRef<Code> Targets) {
  std::unique_ptr<Module> Joined;
  for (Code &Finished : Targets) {
    if (Finished.Target == target_kind::gpu)
      continue;
    if (!Joined) {
      Joined = std::move(Finished.IR);
      continue;
    }
    const bool Failed = Linker::linkModules(*Joined, std::move(Finished.IR));
    KERNELC_ASSERT(!Failed && "their entries have different names, and nothing else is visible");
  }
  return Joined;
}

Expected<DeviceProgram> compileKernels(Unit U, LinkPlan Link, const PassOptions &Asked) {
  if (Error E = checkNames(Asked))
    return E;
  Compilation C{std::move(U.Facts), Link, U.IR->getTargetTriple()};
  Code Shared{std::nullopt, architecturesOf(C.Facts.Build).front(), std::move(U.IR), nullptr,
              std::vector<KernelCode>(C.Facts.Kernels.size())};
  std::vector<Code> Targets;
  if (!C.Facts.Kernels.empty()) {
    runPassesOn(Shared, C, Asked);
    if (C.canGoOn() && !C.Facts.Kernels.empty())
      Targets = copyForEachTarget(Shared, C.Facts.Build);
    for (Code &Copy : Targets)
      runPassesOn(Copy, C, Asked);
    if (!C.canGoOn())
      Targets.clear();
  }
  if (!C.Failure.empty())
    return createStringError(C.Failure);

  DeviceProgram Out;
  Out.Module = describeModule(C, Targets, Out.HostFunctions);
  Out.Errors = std::move(C.Problems.Errors);
  Out.Warnings = std::move(C.Warnings);
  Out.LeftOut = std::move(C.LeftOut);
  Out.Undefined = std::move(C.Problems.Undefined);
  Out.IsIncomplete = C.IsIncomplete;
  Out.IsOpen = C.Live.IsOpen;
  for (const Code &Finished : Targets)
    if (Finished.Target == target_kind::gpu)
      Out.Architectures.push_back(Finished.Gpu);
  Out.Cpu = takeHostCode(Targets);
  if (Targets.empty())
    return Out;
  Out.Gpu = std::move(Targets.front().IR);
  for (KernelCode &Kernel : Targets.front().Kernels)
    Out.Missed.push_back(std::move(Kernel.Missed));
  return Out;
}

} // namespace kernelc
