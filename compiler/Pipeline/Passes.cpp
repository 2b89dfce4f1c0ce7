#include "Pipeline/Passes.h"

#include "Cpu/HostCode.h"
#include "Cpu/Polling.h"
#include "Cpu/VolatileSteps.h"
#include "Extract/DirectCalls.h"
#include "Extract/Isolation.h"
#include "Extract/PrintCounts.h"
#include "Extract/RunTimeChecks.h"
#include "Extract/SupportLibrary.h"
#include "Extract/ThreadLocals.h"
#include "Gpu/AddressSpaces.h"
#include "Gpu/AtomicScopes.h"
#include "Gpu/Atomics.h"
#include "Gpu/BackendFaults.h"
#include "Gpu/BlockCopies.h"
#include "Gpu/ConstantPool.h"
#include "Gpu/Constants.h"
#include "Gpu/Contraction.h"
#include "Gpu/GpuPrimitives.h"
#include "Gpu/MathLibrary.h"
#include "Gpu/MemoryAccess.h"
#include "Gpu/OverlapChecks.h"
#include "Gpu/PackedConversions.h"
#include "Gpu/Printf.h"
#include "Gpu/Reciprocals.h"
#include "Gpu/SaturatingConversions.h"
#include "Gpu/Symbols.h"
#include "IR/IRHelpers.h"
#include "IR/Inlining.h"
#include "IR/Optimizer.h"
#include "Pipeline/Steps.h"
#include "Portable/BuiltinVariables.h"
#include "Portable/MathFunctions.h"
#include "Portable/SharedAlignment.h"
#include "Portable/StrictMath.h"
#include "Portable/Variadics.h"
#include "Portable/X86Intrinsics.h"
#include "Support/DiagnosticTable.h"
#include "Tuning/BitCounts.h"
#include "Tuning/EarlyLoads.h"
#include "Tuning/LateAddresses.h"
#include "Tuning/LoopUnroller.h"
#include "Tuning/NeighbourAddresses.h"
#include "Tuning/SmallSwitches.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace kernelc {

template <void (*Transform)(Module &)> static void onModule(Compilation &, Code &K) { Transform(*K.IR); }

template <void (*Transform)(Function &)> static void onFunctions(Compilation &, Code &K) {
  for (Function &F : *K.IR)
    if (!F.isDeclaration())
      Transform(F);
}

constexpr auto Needed = Pass::Needed;
constexpr auto Optional = Pass::Optional;

static constexpr Pass Passes[] = {
    // Cut the kernels out of the host's unoptimised code. The support library comes first, so that its
    // definitions win over the program's.
    {"support", Common, Needed, [](Compilation &C, Code &K) { C.failOn(linkSupportLibrary(*K.IR)); }},
    {"reach", Common, Needed, findWhatKernelsReach},
    {"direct-calls", Common, Needed, [](Compilation &C, Code &K) { makeCallsDirect(*K.IR, C.Live); }},
    {"isolate", Common, Needed, [](Compilation &C, Code &K) { isolateDeviceCode(*K.IR, C.Facts, C.Live); }},

    // Lower what only x86 has, while the code is still as Clang wrote it.
    {"variadics", Common, Needed, onModule<lowerVariadics>},
    {"thread-locals", Common, Needed, onModule<lowerThreadLocals>},
    {"x86-intrinsics", Common, Needed, onFunctions<lowerX86Intrinsics>},
    {"strict-math", Common, Needed, onFunctions<relaxStrictMath>},
    {"math-calls", Common, Needed, onModule<canonicalizeMath>},
    {"builtin-variables", Common, Needed, onModule<lowerBuiltinVariables>},
    {"shared-alignment", Common, Needed, onModule<alignDynamicShared>},
    {"keep-debuggable", Common, Optional, keepDebuggableCopy},

    {"bound-inlining", Common, Optional, onModule<countCopies>},
    // Only the code that survives simplification is checked, and only the globals that it uses travel.
    {"simplify", Common, Needed, simplifyKernels},
    {"check", Common, Needed, checkKernels},
    {"atomic-scopes", Common, Needed, onModule<attachAtomicScopes>},
    // These use the failure record, which `globals` provides.
    {"run-time-checks", Common, Needed,
     [](Compilation &C, Code &K) {
       insertRunTimeChecks(*K.IR);
       if (C.Debuggable)
         insertRunTimeChecks(*C.Debuggable->IR);
     }},
    {"stack-checks", Common, Needed, checkStacks},
    {"count-prints", Common, Optional, onModule<countPrints>},
    {"globals", Common, Needed, bindPositionsAndGlobals},

    // From here on, each target has a copy of its own. The analysis of accesses has to see what really runs
    // there, so all that differs between targets comes before it.
    {"debug-info", AnyTarget, Needed, reduceDebugInfo},
    {"on-gpu", AnyTarget, Needed, answerOnGpu},
    {"warpgroups", AnyTarget, Needed, answerHasWarpgroups},
    {"gpu-primitives", AnyGpu, Needed,
     [](Compilation &, Code &K) {
       lowerGpuPrimitives(*K.IR, K.Target == format::target_kind::emulated_gpu);
     }},
    {"address-tables", AnyGpu, Needed, onModule<buildAddressTables>},
    {"printf", Gpu, Needed, onModule<lowerPrintf>},
    {"math-library", Gpu, Needed,
     [](Compilation &C, Code &K) { C.failOn(linkMath(*K.IR, findMathLibrary(), K.Gpu.Number)); }},
    {"inline", AnyGpu, Optional, [](Compilation &, Code &K) { inlineRemainingCalls(*K.IR); }},
    {"clean-up", AnyTarget, Needed,
     [](Compilation &, Code &K) {
       runPasses(
           *K.IR, *K.Machine,
           "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce");
     }},
    {"local-names", Gpu, Needed, onModule<renameLocalSymbols>},
    // Before the entries part, so that all of them round alike.
    {"contraction", AnyGpu, Optional, onFunctions<fixContraction>},
    // After that, so that it changes no rounding.
    {"local-arrays", AnyGpu, Optional, keepLocalArraysInRegisters},
    {"accesses", AnyTarget, Needed, analyzeKernels},
    {"entries", AnyTarget, Needed, makeEntries},
    // The analysis knows these as primitives, and the optimiser should see what they become.
    {"memory-access", AnyGpu, Needed,
     [](Compilation &, Code &K) {
       lowerMemoryAccess(*K.IR, K.Target == format::target_kind::gpu ? K.Gpu.Number : 0);
     }},
    {"pointer-masks", AnyGpu, Needed, onFunctions<replacePointerMasks>},

    // Tuning runs between the two halves of -O3: loops are at their simplest, and not yet unrolled.
    {"address-spaces", AnyGpu, Optional,
     [](Compilation &, Code &K) { inferAddressSpaces(*K.IR, *K.Machine); }},
    {"bit-counts", AnyGpu, Optional, onFunctions<countBitLoops>},
    {"simplify-entries", AnyGpu, Optional,
     [](Compilation &, Code &K) { runSimplification(*K.IR, *K.Machine); }},
    {"small-switches", AnyGpu, Optional, onFunctions<flattenSmallSwitches>},
    {"invariant-loads", AnyGpu, Optional, markLoadsOfTunedEntries},
    {"invariant-branches", AnyGpu, Optional, hoistBranchesOfTunedEntries},
    {"merge-blocks", AnyGpu, Optional, mergeBlocksOfStreamingKernels},
    {"row-indices", AnyGpu, Optional, splitRowIndicesOfTunedEntries},
    {"merge-threads", AnyGpu, Optional, mergeThreadsOfLoopingKernels},
    {"unroll", AnyGpu, Optional, unrollTunedEntries},
    {"unroll-pragmas", AnyGpu, Optional, onFunctions<unrollConvergentLoopsAsAsked>},
    {"optimize", AnyGpu, Optional, [](Compilation &, Code &K) { runOptimization(*K.IR, *K.Machine); }},
    // On the unrolled code, whose copies have addresses and loads to bring together.
    {"neighbour-addresses", AnyGpu, Optional, onFunctions<shareNeighbourAddresses>},
    {"division-groups", Gpu, Optional, groupDivisionsOfTunedEntries},
    {"early-loads", AnyGpu, Optional, onFunctions<startLoadsEarly>},
    {"reciprocals", Gpu, Optional, onFunctions<restoreReciprocals>},
    {"saturating-conversions", Gpu, Optional, onFunctions<dropSaturationTests>},
    {"late-addresses", AnyGpu, Optional, onFunctions<computeAddressesLate>},

    // What the NVPTX back end would get wrong. These come last, since the optimiser would undo them.
    // The optimiser also makes tables of its own, out of switches.
    {"switch-tables", AnyGpu, Needed, onModule<buildAddressTables>},
    {"grid-barriers", Gpu, Needed, addGridBarriers},
    {"large-shared", AnyGpu, Needed, moveLargeSharedVariables},
    {"block-copies", AnyGpu, Needed, onModule<expandBlockCopies>},
    {"atomics", AnyGpu, Needed, onModule<lowerAtomics>},
    {"scoped-updates", Gpu, Needed,
     [](Compilation &, Code &K) { spellOutAtomicScopes(*K.IR, K.Gpu.Number); }},
    {"packed-conversions", AnyGpu, Optional, onFunctions<packConversions>},
    {"backend-faults", AnyGpu, Needed, onModule<avoidBackendFaults>},
    {"flatten-constants", AnyGpu, Needed, onModule<flattenConstants>},
    {"constant-pool", Gpu, Optional, onModule<poolWideConstants>},
    {"ptx", Gpu, Needed, emitPtxAndCubin},

    // Code for the CPU device. It is compiled along with the host's, so sanitizers and debuggers see into it.
    {"overlap-checks", Emulated, Optional, onFunctions<addOverlapChecks>},
    {"emulate", Emulated, Needed, emulateEntries},
    {"cpu-code", Cpu, Needed, chooseCpuCode},
    {"yield-polling", OnHost, Needed, onModule<yieldWhilePolling>},
    {"volatile-steps", OnHost, Needed, onModule<stepAtVolatileAccesses>},
    {"thread-loops", OnHost, Needed, addCpuEntries},
    {"cpu-primitives", OnHost, Needed, placeThreadStateAndSharedMemory},
    {"host-code", OnHost, Needed,
     [](Compilation &C, Code &K) { prepareForHost(*K.IR, C.Facts.Build, K.IsDebuggable); }},
    {"optimize-cpu", Cpu, Optional, optimizeCpuCode},
    {"shield-bitcasts", OnHost, Needed, onFunctions<shieldAddressBitcasts>},
};

ArrayRef<Pass> allPasses() { return Passes; }

Expected<const Pass &> findPass(StringRef Name) {
  const Pass *Found = find_if(Passes, [&](const Pass &P) { return P.Name == Name; });
  if (Found != std::end(Passes))
    return *Found;
  return createStringError(diag::UnknownPass(
      Name, join(map_range(Passes, [](const Pass &P) { return StringRef(P.Name); }), ", ")));
}

} // namespace kernelc
