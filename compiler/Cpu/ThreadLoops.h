#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Whether a thread that runs `Body` can wait for another, so that each needs a fiber.
bool waitsForOtherThreads(llvm::Function &Body);

/// Gives the name of `Body`, a `void (ptr)` that runs one thread, to a `cpu_entry` that calls it: once if the
/// threads cooperate, and otherwise for each thread of a block.
void addCpuEntry(llvm::Function &Body, bool Cooperates);

/// The entry's own copy of its `cpu_thread`, which the optimiser can keep in registers.
llvm::Value *threadStateOf(llvm::Function &CpuEntry);

} // namespace kernelc
