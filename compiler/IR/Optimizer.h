// LLVM's pipelines, set up for device code.
#pragma once

#include "Support/Options.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace kernelc {

std::unique_ptr<llvm::TargetMachine> createGpuMachine(const Architecture &Target);

/// The machine's layout, except that integers of more than 128 bits keep the alignment that they have on the
/// host. Structs and arrays of `_BitInt` would otherwise get other offsets than the front end gave them.
llvm::DataLayout dataLayoutFor(const llvm::TargetMachine &Machine);

std::unique_ptr<llvm::TargetMachine> createCpuMachine(const llvm::Triple &Host);

/// The first half of -O3, which leaves loops in a form that later passes can still unroll and vectorise.
void runSimplification(llvm::Module &M, llvm::TargetMachine &Machine);

/// The second half.
void runOptimization(llvm::Module &M, llvm::TargetMachine &Machine);

/// Runs a pipeline written as for `opt -passes=`.
void runPasses(llvm::Module &M, llvm::TargetMachine &Machine, llvm::StringRef Pipeline);
void runPasses(llvm::Function &F, llvm::TargetMachine &Machine, llvm::StringRef Pipeline);

} // namespace kernelc
