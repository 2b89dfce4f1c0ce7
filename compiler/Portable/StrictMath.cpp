#include "Portable/StrictMath.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

static Value *emitOrdinary(ConstrainedFPIntrinsic &Call) {
  IRBuilder<> B(&Call);
  const SmallVector<Value *, 3> Operands(Call.arg_begin(), Call.arg_begin() + Call.getNonMetadataArgCount());
  if (const auto *Comparison = dyn_cast<ConstrainedFPCmpIntrinsic>(&Call))
    return B.CreateFCmp(Comparison->getPredicate(), Operands[0], Operands[1]);
  auto Operation = [&](unsigned Opcode) {
    return Instruction::isCast(Opcode)
               ? B.CreateCast(Instruction::CastOps(Opcode), Operands[0], Call.getType())
               : B.CreateNAryOp(Opcode, Operands);
  };
  switch (Call.getIntrinsicID()) {
#define INSTRUCTION(Name, Count, Rounds, Constrained)                                                        \
  case Intrinsic::Constrained:                                                                               \
    return Operation(Instruction::Name);
#define FUNCTION(Name, Count, Rounds, Constrained)                                                           \
  case Intrinsic::Constrained:                                                                               \
    return B.CreateIntrinsic(Call.getType(), Intrinsic::Name, Operands);
#include "llvm/IR/ConstrainedOps.def"
  default:
    llvm_unreachable("the list has every constrained intrinsic");
  }
}

void relaxStrictMath(Function &F) {
  if (!F.hasFnAttribute(Attribute::StrictFP))
    return;
  F.removeFnAttr(Attribute::StrictFP);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (auto *Constrained = dyn_cast<ConstrainedFPIntrinsic>(&I)) {
      I.replaceAllUsesWith(emitOrdinary(*Constrained));
      I.eraseFromParent();
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      Call->removeFnAttr(Attribute::StrictFP);
    }
  }
}

} // namespace kernelc
