#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

namespace kernelc {

/// Replaces the primitives and the shared variables in a module whose visible functions are `cpu_entry`s.
/// Returns how many bytes of shared memory each of those needs.
llvm::DenseMap<const llvm::Function *, std::uint32_t> lowerCpuPrimitives(llvm::Module &M);

} // namespace kernelc
