// Where the bits of values that are not pointers go. Types prove nothing about bytes: an integer or a float
// may be a pointer, or a part of one, on its way from one place in memory to another.
#pragma once

#include "Analysis/Origins.h"

namespace kernelc {

/// What becomes of a value that is known to hold an address. In the order of rising danger.
enum class Fate : std::uint8_t {
  Dropped,  ///< It is only compared, or gives the length of one array.
  Measured, ///< It gives the distance to another address.
  Observed, ///< Something else is computed from it, from which a determined kernel could get the address
            ///< back.
  Kept,     ///< It is stored, passed on or made a pointer.
};

class BitFlow {
public:
  BitFlow(llvm::ArrayRef<llvm::Function *> Functions, const Origins &Pointers);

  /// Whether some of its bits may be stored, passed on or made a pointer.
  bool isKept(const llvm::Value &Bits) const { return Kept.contains(&Bits); }
  /// Whether some of its bits may have been loaded.
  bool isCopied(const llvm::Value &Bits) const { return Copied.contains(&Bits); }
  /// The same, from memory into which the kernel may have put a pointer unnoticed, such as its stack.
  bool isCopiedFromScratch(const llvm::Value &Bits) const { return CopiedFromScratch.contains(&Bits); }

  /// `IsLength` says whether the difference of two addresses is that of two places in one array.
  static Fate fateOfAddress(const llvm::Value &Bits, llvm::function_ref<bool(const llvm::Value &)> IsAddress,
                            llvm::function_ref<bool(const llvm::Instruction &)> IsLength);

private:
  using ValueSet = llvm::SetVector<const llvm::Value *>;
  void findSeeds(const llvm::Instruction &I, const Origins &Pointers);

  ValueSet Kept;
  ValueSet Copied;
  ValueSet CopiedFromScratch;
};

} // namespace kernelc
