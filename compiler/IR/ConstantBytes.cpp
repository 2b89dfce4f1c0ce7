#include "IR/ConstantBytes.h"

#include "Support/Assert.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/Instruction.h"

#include <optional>

using namespace llvm;

namespace kernelc {

/// Nothing if the scalar depends on an address.
static std::optional<APInt> bitsOf(const Constant &Scalar) {
  if (const auto *Integer = dyn_cast<ConstantInt>(&Scalar))
    return Integer->getValue();
  if (const auto *Real = dyn_cast<ConstantFP>(&Scalar))
    return Real->getValueAPF().bitcastToAPInt();
  if (const auto *Cast = dyn_cast<ConstantExpr>(&Scalar); Cast && Cast->getOpcode() == Instruction::IntToPtr)
    return bitsOf(*Cast->getOperand(0));
  return std::nullopt;
}

/// The distance in bits from the start of a struct, array or vector to an element. Vectors have no padding
/// between their elements, which may be smaller than a byte.
static std::uint64_t positionOf(Type &Container, unsigned Index, const DataLayout &Layout) {
  if (auto *Struct = dyn_cast<StructType>(&Container))
    return Layout.getStructLayout(Struct)->getElementOffsetInBits(Index);
  Type *Element = Container.getContainedType(0);
  return Index * (Container.isVectorTy() ? Layout.getTypeSizeInBits(Element)
                                         : Layout.getTypeAllocSizeInBits(Element));
}

/// `Position` counts bits.
static void place(Constant &Part, std::uint64_t Position, const DataLayout &Layout, ConstantBytes &Result) {
  if (Part.isNullValue() || isa<UndefValue>(Part))
    return;
  if (const auto *Numbers = dyn_cast<ConstantDataSequential>(&Part)) {
    copy(Numbers->getRawDataValues(), &Result.Bytes[Position / 8]);
    return;
  }
  if (!isa<ConstantExpr>(Part) && (Part.getType()->isAggregateType() || Part.getType()->isVectorTy())) {
    for (unsigned Index = 0; Constant *Element = Part.getAggregateElement(Index); ++Index)
      place(*Element, Position + positionOf(*Part.getType(), Index, Layout), Layout, Result);
    return;
  }
  Constant *Folded = ConstantFoldConstant(&Part, Layout);
  if (const std::optional<APInt> Bits = bitsOf(*Folded)) {
    for (unsigned Bit = 0; Bit < Bits->getBitWidth(); ++Bit)
      Result.Bytes[(Position + Bit) / 8] |= unsigned{(*Bits)[Bit]} << ((Position + Bit) % 8);
  } else if (!Folded->isNullValue()) {
    KERNELC_ASSERT(Position % 8 == 0 && "an address starts at a whole byte");
    Result.Addresses.push_back({Position / 8, Folded});
  }
}

ConstantBytes layOutConstant(Constant &Whole, const DataLayout &Layout) {
  ConstantBytes Result;
  Result.Bytes.resize(Layout.getTypeAllocSize(Whole.getType()));
  place(Whole, 0, Layout, Result);
  return Result;
}

} // namespace kernelc
