#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/GlobalVariable.h"

namespace kernelc {

/// A place in one block of memory for each of a kernel's `[[shared]]` variables.
struct SharedLayout {
  llvm::MapVector<llvm::GlobalVariable *, std::uint64_t> Offsets;
  std::uint64_t Bytes = 0;
  llvm::Align Alignment;
};

/// Lays out the variables that these functions and their callees use, with the strictest alignment first.
SharedLayout layOutSharedVariables(llvm::ArrayRef<llvm::Function *> Roots);

} // namespace kernelc
