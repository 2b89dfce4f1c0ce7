// The operations of SSE to AVX-512, as generic IR that works a lane at a time, since a GPU thread has only
// scalars anyway. Results are those of the instruction, NaNs and overflow included, except that reciprocal
// estimates are exact. X86Intrinsics.cpp says which intrinsic is which operation.
#pragma once

#include "llvm/IR/IRBuilder.h"

#include <cstdint>

namespace kernelc {

/// What `ptest` and `vtest` ask about the bits of their second operand, against those of the first.
enum class BitTest : std::uint8_t { Disjoint, Contained, Neither };

/// Each operation reads the operands of one call, emits code before it, and returns the result.
class X86Lanes {
public:
  /// A scalar form, such as `minss`, computes the first lane and keeps the others of its first operand.
  X86Lanes(llvm::CallInst &Call, bool IsScalarForm)
      : Call(Call), IsScalarForm(IsScalarForm), B(&Call), Element(Call.getType()->getScalarType()) {}

  /// The last operand, which is a constant.
  unsigned immediate() const;
  /// Keeps the lanes of operand `Kept` where the mask that follows it is clear.
  llvm::Value *masked(llvm::Value *Result, unsigned Kept);

  llvm::Value *fence(llvm::SyncScope::ID Scope);

  llvm::Value *extreme(llvm::CmpInst::Predicate FirstWins);
  llvm::Value *reciprocal(bool OfRoot);
  llvm::Value *round(unsigned Control);
  llvm::Value *addAndSubtract();
  llvm::Value *fusedAddAndSubtract();
  llvm::Value *horizontal(llvm::Instruction::BinaryOps Operation);
  llvm::Value *dotProduct();
  llvm::Value *compareLanes();
  llvm::Value *compareFirst(llvm::CmpInst::Predicate Relation);

  llvm::Value *firstToInteger(llvm::Intrinsic::ID Rounding);
  llvm::Value *lanesToIntegers(llvm::Intrinsic::ID Rounding);
  llvm::Value *firstToFloat();
  llvm::Value *lanesToFloats();

  llvm::Value *shift(llvm::Instruction::BinaryOps Operation, bool HasCountForEachLane);
  llvm::Value *narrow();
  llvm::Value *pack(bool IsSigned);
  llvm::Value *multiplyAndAddPairs();
  llvm::Value *multiplyHigh(bool IsSigned);
  llvm::Value *average();
  llvm::Value *sumOfDifferences();

  llvm::Value *blend();
  llvm::Value *shuffleBytes();
  llvm::Value *permuteHalves();
  llvm::Value *permute();
  llvm::Value *insert();
  llvm::Value *signBits(unsigned Index);
  llvm::Value *testBits(BitTest Question, bool OnlySigns);

  /// These two move all lanes, whatever the mask.
  llvm::Value *gather();
  llvm::Value *scatter();

private:
  using LaneFunction = llvm::function_ref<llvm::Value *(unsigned)>;

  llvm::Value *argument(unsigned Index) const { return Call.getArgOperand(Index); }
  llvm::Value *lane(unsigned Index, unsigned Lane) { return B.CreateExtractElement(argument(Index), Lane); }
  /// Most instructions treat each 128 bits of a wider vector on their own.
  unsigned lanesPerHalf() const { return 128 / Element->getPrimitiveSizeInBits(); }

  /// Builds the result from its first `Count` lanes; the others come from `Rest`.
  llvm::Value *build(llvm::Value *Rest, unsigned Count, LaneFunction Compute);
  llvm::Value *eachLane(LaneFunction Compute);
  llvm::Value *eachActiveLane(LaneFunction Compute);

  llvm::Value *signOf(llvm::Value *Scalar);
  /// What does not fit gives the smallest integer.
  llvm::Value *toInteger(llvm::Value *Real, llvm::Intrinsic::ID Rounding);
  llvm::Value *laneAsInt(unsigned Index, unsigned Lane, bool IsSigned);
  llvm::Value *productOfLanes(unsigned Lane, bool IsSigned);
  /// The element `Index` of the first operand, counted within the group of `Width` lanes that holds `Lane`.
  llvm::Value *pick(unsigned Lane, unsigned Width, llvm::Value *Index);
  /// Where a gather or a scatter finds `Lane`.
  llvm::Value *addressOfLane(llvm::Value *Base, unsigned Lane);

  llvm::CallInst &Call;
  bool IsScalarForm;
  llvm::IRBuilder<> B;
  llvm::Type *Element;
};

} // namespace kernelc
