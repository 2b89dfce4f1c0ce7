// A constant as it lies in memory.
#pragma once

#include "llvm/IR/Constants.h"
#include "llvm/IR/DataLayout.h"

#include <cstdint>
#include <vector>

namespace kernelc {

struct ConstantBytes {
  /// A part whose value is not known until the module is loaded.
  struct Address {
    std::uint64_t Offset;
    llvm::Constant *Value; ///< A pointer, or an integer that is computed from one.
  };

  std::vector<std::uint8_t> Bytes; ///< Zero in padding, and where an address goes.
  std::vector<Address> Addresses;  ///< In the order of their offsets.
};

ConstantBytes layOutConstant(llvm::Constant &Whole, const llvm::DataLayout &Layout);

} // namespace kernelc
