#include "IR/PrimitiveCopy.h"

#include "IR/Primitives.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

bool PrimitiveCopy::isWhole() const {
  return PatternMatch::match(ValidBytes, PatternMatch::m_SpecificInt(Bytes));
}

Type *PrimitiveCopy::valueType() const {
  Type *Word = Type::getIntNTy(To->getContext(), 8 * std::min(Bytes, 4U));
  return Bytes <= 4 ? Word : FixedVectorType::get(Word, Bytes / 4);
}

std::optional<PrimitiveCopy> asPrimitiveCopy(const Instruction &I) {
  if (primitiveCalledBy(I) != Primitive::copy)
    return std::nullopt;
  // The headers pass template arguments, and calls of a primitive are never merged.
  auto Known = [&](unsigned Position) { return cast<ConstantInt>(I.getOperand(Position))->getZExtValue(); };
  return PrimitiveCopy{static_cast<int>(Known(0)), I.getOperand(1), I.getOperand(2),
                       static_cast<unsigned>(Known(3)), I.getOperand(4)};
}

void emitPlainCopy(const PrimitiveCopy &Copy, Align Alignment, Instruction &At) {
  IRBuilder<> B(&At);
  if (!Copy.isWhole()) {
    Instruction *Whole = nullptr;
    Instruction *Part = nullptr;
    SplitBlockAndInsertIfThenElse(B.CreateICmpEQ(Copy.ValidBytes, B.getInt32(Copy.Bytes)), At.getIterator(),
                                  &Whole, &Part);
    B.SetInsertPoint(Part);
    B.CreateAlignedStore(Constant::getNullValue(Copy.valueType()), Copy.To, Alignment);
    B.CreateMemCpy(Copy.To, Align(1), Copy.From, Align(1), Copy.ValidBytes);
    B.SetInsertPoint(Whole);
  }
  B.CreateAlignedStore(B.CreateAlignedLoad(Copy.valueType(), Copy.From, Alignment), Copy.To, Alignment);
}

} // namespace kernelc
