// Runs the common passes on the unit's code, copies the result for each target, and runs that target's passes
// on the copy. Nothing in the host's code depends on a GPU's, so each GPU has a thread of its own.
#include "Pipeline/Pipeline.h"

#include "IR/Primitives.h"
#include "Pipeline/ModuleWriter.h"
#include "Pipeline/Passes.h"
#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"
#include "format/validation.hpp"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/thread.h"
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

/// Runs one GPU's passes, on its own copy of all that they use.
class GpuJob {
public:
  GpuJob(const Compilation &Common, const Code &Shared, std::string Bitcode, const Architecture &Card,
         const PassOptions &Asked)
      : C{Common.Facts, Common.Link, Common.Host},
        K{target_kind::gpu, Card, nullptr, nullptr, Shared.Kernels} {
    Context.setDiscardValueNames(Shared.IR->getContext().shouldDiscardValueNames());
    auto Work = [this, Bitcode = std::move(Bitcode), Asked] {
      K.IR = cantFail(parseBitcodeFile(MemoryBufferRef(Bitcode, C.Facts.Source), Context));
      K.aimAtGpu();
      runPassesOn(K, C, Asked);
    };
    // What is printed or timed must not run beside anything else.
    if (Asked.Time || !Asked.PrintAfter.empty() || timeTraceProfilerEnabled())
      Work();
    else
      Worker = llvm::thread(std::optional(StackBytes), std::move(Work));
  }
  GpuJob(const GpuJob &) = delete;
  ~GpuJob() { wait(); }

  /// The code is of no use unless the compilation can go on.
  std::pair<const Compilation &, const Code &> wait() {
    if (Worker.joinable())
      Worker.join();
    return {C, K};
  }

private:
  static constexpr unsigned StackBytes = 16U << 20;

  LLVMContext Context;
  Compilation C;
  Code K;
  llvm::thread Worker;
};

static void startGpuJobs(const Compilation &C, const Code &Shared, const PassOptions &Asked,
                         DeviceProgram &Out) {
  const bool UsesTiles = is_contained(primitivesIn(*Shared.IR), Primitive::has_warpgroups);
  Out.Architectures = UsesTiles ? architecturesForTiles(C.Facts.Build) : architecturesOf(C.Facts.Build);
  const std::string Bitcode = writeBitcode(*Shared.IR);
  for (const Architecture &Card : Out.Architectures)
    Out.GpuJobs.push_back(std::make_shared<GpuJob>(C, Shared, Bitcode, Card, Asked));
}

static std::vector<Code> compileForHost(Compilation &C, const Code &Shared, const PassOptions &Asked) {
  std::vector<Code> Targets;
  auto Add = [&](target_kind Kind) {
    Targets.push_back({Kind, Shared.Gpu, CloneModule(*Shared.IR), nullptr, Shared.Kernels});
    Targets.back().aimAtGpu();
    runPassesOn(Targets.back(), C, Asked);
  };
  Add(target_kind::cpu);
  if (C.Facts.Build.EmulatesGpu)
    Add(target_kind::emulated_gpu);
  return Targets;
}

/// All the code for the CPU device, as one module.
static std::unique_ptr<Module> takeHostCode(MutableArrayRef<Code> Targets) {
  std::unique_ptr<Module> Joined;
  for (Code &Finished : Targets) {
    if (!Joined) {
      Joined = std::move(Finished.IR);
      continue;
    }
    const bool Failed = Linker::linkModules(*Joined, std::move(Finished.IR));
    KERNELC_ASSERT(!Failed && "their entries have different names, and nothing else is visible");
  }
  return Joined;
}

Expected<DeviceProgram> startKernels(Unit U, LinkPlan Link, const PassOptions &Asked) {
  if (Error E = checkNames(Asked))
    return E;
  Compilation C{std::move(U.Facts), Link, U.IR->getTargetTriple()};
  Code Shared{std::nullopt, architecturesOf(C.Facts.Build).front(), std::move(U.IR), nullptr,
              std::vector<KernelCode>(C.Facts.Kernels.size())};
  DeviceProgram Out;
  std::vector<Code> Targets;
  if (!C.Facts.Kernels.empty())
    runPassesOn(Shared, C, Asked);
  if (C.canGoOn() && !C.Facts.Kernels.empty()) {
    startGpuJobs(C, Shared, Asked, Out);
    Targets = compileForHost(C, Shared, Asked);
  }
  if (!C.Failure.empty())
    return createStringError(C.Failure);
  if (!C.canGoOn()) {
    Targets.clear();
    Out.GpuJobs.clear();
  }

  Out.Module = describeModule(C, Targets, Out.HostFunctions);
  Out.Errors = std::move(C.Problems.Errors);
  Out.Warnings = std::move(C.Warnings);
  Out.LeftOut = std::move(C.LeftOut);
  Out.Undefined = std::move(C.Problems.Undefined);
  Out.IsIncomplete = C.IsIncomplete;
  Out.IsOpen = C.Live.IsOpen;
  Out.Cpu = takeHostCode(Targets);
  return Out;
}

Error finishGpuCode(DeviceProgram &Program) {
  std::vector<format::target> Targets;
  for (const std::shared_ptr<GpuJob> &Job : Program.GpuJobs) {
    const auto [C, K] = Job->wait();
    if (!C.Failure.empty())
      return createStringError(C.Failure);
    if (!C.canGoOn()) {
      append_range(Program.Errors, C.Problems.Errors);
      return Error::success();
    }
    Targets.push_back(describeTarget(K));
    if (Program.Gpu)
      continue;
    Program.Gpu = K.IR.get();
    for (const KernelCode &Kernel : K.Kernels)
      Program.Missed.push_back(Kernel.Missed);
  }
  Program.Module.targets.insert(Program.Module.targets.begin(), Targets.begin(), Targets.end());
  KERNELC_ASSERT(Targets.empty() || format::find_inconsistency(Program.Module).empty());
  return Error::success();
}

} // namespace kernelc
