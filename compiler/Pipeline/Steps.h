// The passes that need more than a line in the list. Each takes what it needs from the compilation, calls the
// folder that does the work, and records the result.
#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

// Common code.
void findWhatKernelsReach(Compilation &C, Code &K);
void keepDebuggableCopy(Compilation &C, Code &K);
void simplifyKernels(Compilation &C, Code &K);
void checkKernels(Compilation &C, Code &K);
void checkStacks(Compilation &C, Code &K);
void bindPositionsAndGlobals(Compilation &C, Code &K);

// The code for any target.
void reduceDebugInfo(Compilation &C, Code &K);
void answerOnGpu(Compilation &C, Code &K);
void answerHasWarpgroups(Compilation &C, Code &K);
void keepLocalArraysInRegisters(Compilation &C, Code &K);
void analyzeKernels(Compilation &C, Code &K);
void makeEntries(Compilation &C, Code &K);

// The code for a GPU.
void markLoadsOfTunedEntries(Compilation &C, Code &K);
void hoistBranchesOfTunedEntries(Compilation &C, Code &K);
void mergeBlocksOfStreamingKernels(Compilation &C, Code &K);
void splitRowIndicesOfTunedEntries(Compilation &C, Code &K);
void mergeThreadsOfLoopingKernels(Compilation &C, Code &K);
void unrollTunedEntries(Compilation &C, Code &K);
void groupDivisionsOfTunedEntries(Compilation &C, Code &K);
void addGridBarriers(Compilation &C, Code &K);
void moveLargeSharedVariables(Compilation &C, Code &K);
void emitPtxAndCubin(Compilation &C, Code &K);

// The code for the CPU device.
void emulateEntries(Compilation &C, Code &K);
void chooseCpuCode(Compilation &C, Code &K);
void addCpuEntries(Compilation &C, Code &K);
void placeThreadStateAndSharedMemory(Compilation &C, Code &K);
void optimizeCpuCode(Compilation &C, Code &K);

} // namespace kernelc
