#pragma once

#include "Analysis/SharedVariables.h"

namespace kernelc {

/// Whether a GPU takes these variables as they are, in whatever order its assembler puts them.
bool fitsStaticSharedMemory(const SharedLayout &Layout);

/// Puts the variables of one kernel's entries at the start of dynamic shared memory. Returns by how many
/// bytes a launch must enlarge that.
std::uint64_t moveToDynamicSharedMemory(llvm::ArrayRef<llvm::Function *> Entries, const SharedLayout &Layout);

} // namespace kernelc
