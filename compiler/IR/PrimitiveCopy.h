#pragma once

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace kernelc {

/// A call of the primitive `copy`: an asynchronous copy, or a load or store with a cache hint. The analysis
/// of accesses sees the call itself, so it finds the same on every target.
struct PrimitiveCopy {
  int Mode; ///< Of `detail::copy_mode`.
  llvm::Value *To;
  llvm::Value *From;
  unsigned Bytes;          ///< 1, 2, 4, 8 or 16. Both addresses are multiples of it.
  llvm::Value *ValidBytes; ///< How many are read. The rest become zeros.

  bool isWhole() const;
  /// What holds all its bytes: an integer, or a vector of words.
  llvm::Type *valueType() const;
};

std::optional<PrimitiveCopy> asPrimitiveCopy(const llvm::Instruction &I);

/// Makes the copy by ordinary accesses of this alignment, before `At`.
void emitPlainCopy(const PrimitiveCopy &Copy, llvm::Align Alignment, llvm::Instruction &At);

} // namespace kernelc
