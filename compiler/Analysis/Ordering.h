// Whether a kernel may see, while it runs, what other threads write.
#pragma once

#include "Analysis/Origins.h"

namespace kernelc {

enum class Ordering : std::uint8_t {
  None,
  /// It may see what another of its threads wrote, but not what another kernel did.
  Synchronizes,
  /// It waits for a flag or has a fence, so even what it only reads may be written meanwhile, by another
  /// kernel.
  Acquires,
};

/// What the instruction itself does. A call of a function that has a body does nothing.
Ordering orderingOf(const llvm::Instruction &I, const Origins &Pointers);

/// Whether the call runs code that the analysis cannot read, and which may touch any memory.
bool isOpaque(const llvm::CallInst &Call);

} // namespace kernelc
