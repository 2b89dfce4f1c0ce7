// What a kernel does with an address once it holds it as an integer. Most such code only takes the length of
// a vector or tests an alignment, and gives nothing away.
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

class AddressArithmetic {
public:
  AddressArithmetic(const FixedPaths &Paths, const Contents &Types, const Origins &Pointers)
      : Paths(Paths), Types(Types), Pointers(Pointers) {}

  Fate fateOf(const llvm::Value &Bits);
  void noteComparison(const OriginSet &Left, const OriginSet &Right);
  /// The accesses that were seen compared with, or subtracted from, a pointer of another origin.
  llvm::ArrayRef<unsigned> compared() const { return Compared.getArrayRef(); }

private:
  OriginSet originsOfBits(const llvm::Value &V) const;
  bool isAddress(const llvm::Value &V) const;
  bool escapeTogether(const Origin &A, const Origin &B) const;
  bool isLength(const llvm::Instruction &Difference);

  const FixedPaths &Paths;
  const Contents &Types;
  const Origins &Pointers;
  llvm::SmallSetVector<unsigned, 4> Compared;
};

} // namespace kernelc
