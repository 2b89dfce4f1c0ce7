#include "Pipeline/Steps.h"

#include "Cpu/CpuPrimitives.h"
#include "Cpu/ThreadLoops.h"
#include "Extract/ConstantIdentity.h"
#include "Extract/FailureWatch.h"
#include "Gpu/DivisionGroups.h"
#include "Gpu/Emulation.h"
#include "Gpu/Entries.h"
#include "Gpu/FailingTiles.h"
#include "Gpu/GpuPrimitives.h"
#include "Gpu/GridBarriers.h"
#include "Gpu/LargeShared.h"
#include "Gpu/LineDirectives.h"
#include "Gpu/PtxEmitter.h"
#include "IR/IRHelpers.h"
#include "IR/Inlining.h"
#include "IR/Optimizer.h"
#include "IR/Positions.h"
#include "IR/Primitives.h"
#include "Pipeline/HostFallback.h"
#include "Portable/Simplification.h"
#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"
#include "Support/Installation.h"
#include "Support/Ptxas.h"
#include "Tuning/Coarsening.h"
#include "Tuning/InvariantBranches.h"
#include "Tuning/InvariantLoads.h"
#include "Tuning/LocalArrays.h"
#include "Tuning/Merging.h"
#include "Tuning/RowIndices.h"
#include "Tuning/Unrolling.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/IR/DebugInfo.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {

using format::entry_kind;
using format::target_kind;

void findWhatKernelsReach(Compilation &C, Code &K) {
  C.Live = findLiveCode(*K.IR, C.Facts);
  for (const Function *F : C.Live.AddressTaken)
    C.AddressTaken.push_back(symbolKey(F->getName()));
}

void keepDebuggableCopy(Compilation &C, Code &K) {
  if (!C.Facts.Build.wantsDebuggableCode())
    return;
  C.Debuggable = {target_kind::cpu, K.Gpu, CloneModule(*K.IR), nullptr, K.Kernels, /*IsDebuggable=*/true};
  C.Debuggable->aimAtHost(C.Host);
}

void simplifyKernels(Compilation &C, Code &K) {
  K.aimAtGpu();
  simplify(*K.IR, *K.Machine);
  // What a GPU cannot do may stand on a branch that the arguments of a call rule out.
  const Illegal Found = findIllegal(*K.IR, C.Facts, C.Facts.Kernels);
  if ((!Found.Errors.empty() || !Found.Undefined.empty()) && allowAllCopies(*K.IR))
    simplify(*K.IR, *K.Machine);
}

void checkKernels(Compilation &C, Code &K) {
  leaveCallsToHost(C, K);
  C.Problems = findIllegal(*K.IR, C.Facts, C.Facts.Kernels);
  C.IsIncomplete = !C.Problems.Undefined.empty() || (C.Live.LacksVTables && C.Link != LinkPlan::Never) ||
                   (C.Live.IsOpen && C.Link == LinkPlan::Certain);
}

void checkStacks(Compilation &C, Code &K) {
  for (auto [Kernel, Estimate] : zip_equal(K.Kernels, estimateStacks(*K.IR, C.Facts)))
    Kernel.Stack = Estimate;
  insertStackChecks(*K.IR);
  if (C.Debuggable)
    insertStackChecks(*C.Debuggable->IR);
}

void bindPositionsAndGlobals(Compilation &C, Code &K) {
  resolvePositions(*K.IR, C.Facts);
  const StringSet<> WithIdentity = findConstantsWithIdentity(*K.IR, C.Facts);
  auto Bind = [&](Code &Copy) {
    resolveFailureWatch(*Copy.IR);
    const std::vector<Services> Used = bindGlobals(*Copy.IR, C.Facts, WithIdentity);
    for (auto [Kernel, Uses] : zip_equal(Copy.Kernels, Used))
      Kernel.Uses = Uses;
  };
  Bind(K);
  if (!C.Debuggable)
    return;
  Module &Unoptimized = *C.Debuggable->IR;
  runPasses(Unoptimized, *C.Debuggable->Machine, "always-inline");
  markLibraryChecks(Unoptimized);
  runPasses(Unoptimized, *C.Debuggable->Machine, "always-inline");
  resolvePositions(Unoptimized, C.Facts);
  Bind(*C.Debuggable);
}

void reduceDebugInfo(Compilation &C, Code &K) {
  if (!C.Facts.Build.HasDebugInfo || K.Target == target_kind::emulated_gpu)
    StripDebugInfo(*K.IR);
  else if (K.Target == target_kind::gpu)
    keepOnlyLineDirectives(*K.IR);
}

void answerOnGpu(Compilation &, Code &K) {
  const bool IsGpu = K.Target == target_kind::gpu;
  auto Answer = [&](Primitive Question, unsigned ForGpu) {
    replacePrimitive(*K.IR, Question, [&](IRBuilderBase &, CallInst &Call) {
      return ConstantInt::get(Call.getType(), IsGpu ? ForGpu : 0);
    });
  };
  Answer(Primitive::on_gpu, true);
  Answer(Primitive::architecture, K.Gpu.Number);
}

void answerHasWarpgroups(Compilation &C, Code &K) {
  if (!K.IR->getFunction(symbolOf(Primitive::has_warpgroups)))
    return;
  const bool IsGpu = K.Target == target_kind::gpu;
  // For every GPU, since --report describes the first.
  if (IsGpu) {
    runPasses(*K.IR, *K.Machine, "function(sccp,simplifycfg)"); // Drops the failures of other devices.
    const DenseSet<const Function *> Declining = declineWarpgroups(*K.IR);
    for (auto [Facts, Kernel] : zip_equal(C.Facts.Kernels, K.Kernels))
      if (Declining.contains(K.IR->getFunction(Facts.Body)))
        Kernel.Missed.emplace_back(
            "no wgmma or bulk copies: a thread can fail between two operations on tiles");
  }
  replacePrimitive(*K.IR, Primitive::has_warpgroups, [&](IRBuilderBase &B, CallInst &) {
    return B.getInt1(IsGpu && K.Gpu.Name == WarpgroupArchitecture);
  });
}

void keepLocalArraysInRegisters(Compilation &, Code &K) {
  bool Unrolled = false;
  for (Function &F : *K.IR)
    Unrolled |= !F.isDeclaration() && unrollOverLocalArrays(F);
  if (Unrolled)
    runPasses(*K.IR, *K.Machine, "function(instsimplify,simplifycfg,sroa,early-cse,adce)");
}

void analyzeKernels(Compilation &C, Code &K) {
  const DenseSet<const Function *> Recursive = findRecursive(*K.IR);
  for (auto [Facts, Kernel] : zip_equal(C.Facts.Kernels, K.Kernels)) {
    Function &Body = *K.IR->getFunction(Facts.Body);
    Kernel.Accesses = analyzeAccesses(Body, Facts.Arguments, C.Facts.Tables);
    Kernel.Traits = findCodeTraits(Body, Recursive);
    if (Kernel.Traits.SharedBytes > detail::max_shared_bytes)
      C.Problems.Errors.push_back(
          {{Facts.Where,
            diag::TooMuchSharedMemory(Facts.Name, Kernel.Traits.SharedBytes, detail::max_shared_bytes)},
           {}});
    // Failures that only another target can have are gone by now.
    Kernel.Uses.CanFail &= Kernel.Accesses.mayLoadFromBlock(Facts.Arguments.FailureOffset);
  }
}

void makeEntries(Compilation &C, Code &K) {
  for (auto [Facts, Kernel] : zip_equal(C.Facts.Kernels, K.Kernels)) {
    KERNELC_ASSERT(!Kernel.Accesses.List.empty() && "the pass 'accesses' comes first");
    Function &Body = *K.IR->getFunction(Facts.Body);
    if (K.Target != target_kind::cpu) {
      Kernel.Entries = buildEntries(Body, Kernel.Accesses, Facts);
      append_range(Kernel.Missed, explainEntries(Kernel.Accesses, Facts));
      continue;
    }
    Kernel.Entries = planEntries(Body, Kernel.Accesses, Facts);
    for (format::entry &Entry : Kernel.Entries)
      Entry.symbol = Facts.Body;
  }
  if (K.Target != target_kind::cpu)
    for (Function &F : *K.IR)
      lowerGlobalId(F, /*FitsInInt=*/false);
}

/// Each thread of such a kernel touches memory a few times and ends.
static bool isStreaming(const KernelCode &Kernel) {
  return Kernel.Traits.IsStraight && !Kernel.Traits.Cooperates;
}

/// The functions of the kernel's entries, but for the general one.
static SmallVector<Function *> tunedFunctions(Code &K, const KernelCode &Kernel) {
  SmallVector<Function *> Found;
  for (const format::entry &Entry : Kernel.Entries)
    if (Entry.kind != entry_kind::general)
      Found.push_back(K.IR->getFunction(Entry.symbol));
  return Found;
}

constexpr unsigned UsualMergeFactor = 4;

using Merger = Expected<Function &> (*)(Function &, unsigned, format::launch_transform &);

static Expected<format::entry> makeTwin(Code &K, format::entry Tuned, Merger Merge, unsigned Factor) {
  Expected<Function &> Merged = Merge(*K.IR->getFunction(Tuned.symbol), Factor, Tuned.transform);
  if (!Merged)
    return Merged.takeError();
  if (Factor != UsualMergeFactor)
    Merged->setName(Tuned.symbol + "_merged_by_" + Twine(Factor));
  Tuned.kind = entry_kind::merged;
  Tuned.symbol = Merged->getName();
  return Tuned;
}

/// If the kernel's first entry is the tuned one, puts before it the twin that `Merge` makes, if any.
static bool addMergedTwin(Code &K, KernelCode &Kernel, Merger Merge) {
  if (Kernel.Entries.empty() || Kernel.Entries.front().kind != entry_kind::tuned)
    return false;
  Expected<format::entry> Twin = makeTwin(K, Kernel.Entries.front(), Merge, UsualMergeFactor);
  if (!Twin) {
    Kernel.Missed.push_back("no merged entry: " + toString(Twin.takeError()));
    return false;
  }
  Kernel.Entries.insert(Kernel.Entries.begin(), std::move(*Twin));
  return true;
}

/// These stand behind the tuned entry, so they run only where the runtime measures that they are faster. Two
/// threads suit a smaller grid. Eight pay only along y, where they share whole rows.
static void addOtherMergeFactors(Code &K, KernelCode &Kernel) {
  const format::entry Tuned = Kernel.Entries[1];
  auto Add = [&](unsigned Factor) {
    Kernel.Entries.insert(Kernel.Entries.begin() + 2, cantFail(makeTwin(K, Tuned, addMergedEntry, Factor)));
  };
  if (Kernel.Entries.front().transform.extent == format::launch_extent::block_y)
    Add(2 * UsualMergeFactor);
  Add(UsualMergeFactor / 2);
}

void markLoadsOfTunedEntries(Compilation &, Code &K) {
  for (const KernelCode &Kernel : K.Kernels)
    for (Function *Entry : tunedFunctions(K, Kernel))
      markInvariantLoads(*Entry);
}

void hoistBranchesOfTunedEntries(Compilation &, Code &K) {
  for (const KernelCode &Kernel : K.Kernels)
    for (Function *Entry : tunedFunctions(K, Kernel))
      if (hoistInvariantBranches(*Entry))
        runPasses(*Entry, *K.Machine,
                  "instsimplify,simplifycfg,early-cse,loop(loop-deletion),adce,simplifycfg");
}

void mergeBlocksOfStreamingKernels(Compilation &, Code &K) {
  for (KernelCode &Kernel : make_filter_range(K.Kernels, isStreaming))
    addMergedTwin(K, Kernel, addCoarsenedEntry);
}

void splitRowIndicesOfTunedEntries(Compilation &, Code &K) {
  for (const KernelCode &Kernel : K.Kernels)
    for (Function *Entry : tunedFunctions(K, Kernel))
      if (!isStreaming(Kernel))
        splitRowIndices(*Entry);
}

void mergeThreadsOfLoopingKernels(Compilation &C, Code &K) {
  for (auto [Facts, Kernel] : zip_equal(C.Facts.Kernels, K.Kernels)) {
    if (isStreaming(Kernel))
      continue;
    if (Facts.MaxThreads)
      Kernel.Missed.emplace_back(
          "no merged entry: its launch bounds already weigh registers against threads");
    else if (addMergedTwin(K, Kernel, addMergedEntry) && K.Target == target_kind::gpu)
      addOtherMergeFactors(K, Kernel);
  }
}

void unrollTunedEntries(Compilation &, Code &K) {
  for (KernelCode &Kernel : K.Kernels) {
    if (isStreaming(Kernel))
      continue;
    for (const format::entry &Entry : Kernel.Entries) {
      if (Entry.kind == entry_kind::general)
        continue;
      const SmallVector<std::string> Refusals = unrollLoadingLoops(*K.IR->getFunction(Entry.symbol));
      if (Entry.kind == entry_kind::tuned) // Its loops are the source's.
        append_range(Kernel.Missed, Refusals);
    }
  }
}

void groupDivisionsOfTunedEntries(Compilation &, Code &K) {
  for (const KernelCode &Kernel : K.Kernels)
    for (Function *Entry : tunedFunctions(K, Kernel))
      groupDivisions(*Entry);
}

static SmallSetVector<Function *, 4> functionsOf(Code &K, const KernelCode &Kernel) {
  SmallSetVector<Function *, 4> Found;
  for (const format::entry &Entry : Kernel.Entries)
    Found.insert(K.IR->getFunction(Entry.symbol));
  return Found;
}

void addGridBarriers(Compilation &, Code &K) {
  for (const KernelCode &Kernel : K.Kernels)
    if (Kernel.Traits.SyncsGrid)
      lowerGridBarriers(functionsOf(K, Kernel).getArrayRef());
  dropUnused(*K.IR);
}

void moveLargeSharedVariables(Compilation &, Code &K) {
  for (KernelCode &Kernel : K.Kernels) {
    const auto Entries = functionsOf(K, Kernel);
    const SharedLayout Layout = layOutSharedVariables(Entries.getArrayRef());
    Kernel.Traits.SharedBytes = Layout.Bytes;
    if (fitsStaticSharedMemory(Layout))
      continue;
    Kernel.Traits.SharedBytes = moveToDynamicSharedMemory(Entries.getArrayRef(), Layout);
    for (format::entry &Entry : Kernel.Entries)
      Entry.transform.shared_bytes = Kernel.Traits.SharedBytes;
  }
}

static Error assemble(Code &K) {
  const std::optional<std::string> Ptxas = findPtxas();
  if (!Ptxas)
    return createStringError(diag::NoPtxas());
  Expected<Assembled> Result = runPtxas(*Ptxas, K.Ptx, K.Gpu);
  if (!Result)
    return Result.takeError();
  K.Cubin = std::move(Result->Cubin);
  return Error::success();
}

void emitPtxAndCubin(Compilation &C, Code &K) {
  dropUnused(*K.IR);
  C.failOn(emitPtx(*K.IR, K.Gpu).moveInto(K.Ptx));
  if (C.canGoOn() && C.Facts.Build.EmbedsCubin)
    C.failOn(assemble(K));
}

void emulateEntries(Compilation &C, Code &K) {
  K.aimAtHost(C.Host);
  for (auto [Facts, Kernel] : zip_equal(C.Facts.Kernels, K.Kernels))
    for (auto [Position, Entry] : enumerate(Kernel.Entries)) {
      const std::string Unpacker = Facts.Body + "." + std::to_string(Position);
      addUnpacker(*K.IR, Entry, Unpacker);
      Entry.symbol = Unpacker;
    }
  restorePrimitives(*K.IR);
}

/// The accesses of the optimised code hold for the debuggable copy too, which differs only in dead code.
void chooseCpuCode(Compilation &C, Code &K) {
  if (C.Debuggable) {
    K.IR = std::move(C.Debuggable->IR);
    K.IsDebuggable = true;
    for (auto [Kernel, Unoptimized] : zip_equal(K.Kernels, C.Debuggable->Kernels))
      Kernel.Uses = Unoptimized.Uses;
  }
  K.aimAtHost(C.Host);
}

void addCpuEntries(Compilation &, Code &K) {
  for (KernelCode &Kernel : K.Kernels) {
    const auto Bodies = functionsOf(K, Kernel);
    Kernel.Traits.Cooperates = any_of(Bodies, [](Function *Body) { return waitsForOtherThreads(*Body); });
    for (Function *Body : Bodies)
      addCpuEntry(*Body, Kernel.Traits.Cooperates);
  }
}

void placeThreadStateAndSharedMemory(Compilation &, Code &K) {
  const auto SharedBytes = lowerCpuPrimitives(*K.IR);
  for (KernelCode &Kernel : K.Kernels) {
    std::uint64_t Needed = 0;
    for (const Function *Entry : functionsOf(K, Kernel))
      Needed = std::max<std::uint64_t>(Needed, SharedBytes.lookup(Entry));
    Kernel.ExtraSharedBytes = Needed - std::min(Needed, Kernel.Traits.SharedBytes);
  }
}

/// An optimising build does this later, along with the host's code.
void optimizeCpuCode(Compilation &C, Code &K) {
  if (!C.Facts.Build.IsOptimized && !K.IsDebuggable)
    runPasses(*K.IR, *K.Machine, "default<O2>");
}

} // namespace kernelc
