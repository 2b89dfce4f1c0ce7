// Where the bits of values that are not pointers go. Types prove nothing about bytes: an integer or a float
// may be a pointer, or a part of one, on its way from one place in memory to another.
#pragma once

#include "Analysis/Origins.h"

namespace kernelc {

/// Rounding destroys the bits of an address, though not its value.
bool rounds(const llvm::Instruction &I);
/// Whether the bits that `U` uses leave the registers of this function, or become a pointer.
bool keeps(const llvm::Use &U);
/// Whether the result of `U`'s user may hold some of its bits.
bool carries(const llvm::Use &U);

class BitFlow {
public:
  BitFlow(llvm::ArrayRef<llvm::Function *> Functions, const Origins &Pointers);

  /// Whether some of its bits may be stored, passed on or made a pointer.
  bool isKept(const llvm::Value &Bits) const { return Kept.contains(&Bits); }
  /// Whether some of its bits may have been loaded.
  bool isCopied(const llvm::Value &Bits) const { return Copied.contains(&Bits); }
  /// The same, from memory into which the kernel may have put a pointer unnoticed, such as its stack.
  bool isCopiedFromScratch(const llvm::Value &Bits) const { return CopiedFromScratch.contains(&Bits); }

private:
  using ValueSet = llvm::SetVector<const llvm::Value *>;
  void findSeeds(const llvm::Instruction &I, const Origins &Pointers);

  ValueSet Kept;
  ValueSet Copied;
  ValueSet CopiedFromScratch;
};

} // namespace kernelc
