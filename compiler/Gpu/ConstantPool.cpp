// An instruction has room for the upper half of a `double`. From sm_90 on, the driver's compiler builds any
// other constant with two moves at each use, so a polynomial takes three instructions for each term. From
// constant memory it takes one load, which also leaves a loop. Earlier GPUs get the same code either way.
#include "Gpu/ConstantPool.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

constexpr std::size_t MaxConstants = 2048; ///< A quarter of a module's constant memory.

static bool gainsFromPool(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained({Intrinsic::ID(Intrinsic::fma), Intrinsic::ID(Intrinsic::nvvm_fma_rn_d),
                         Intrinsic::ID(Intrinsic::nvvm_mul_rn_d), Intrinsic::ID(Intrinsic::nvvm_add_rn_d)},
                        Call->getIntrinsicID());
  // A division by a constant is not among them, since the driver's compiler works out its reciprocal.
  return isa<FCmpInst>(I) ||
         is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, I.getOpcode());
}

static bool isWide(const Value &Operand) {
  const auto *Number = dyn_cast<ConstantFP>(&Operand);
  return Number && Number->getType()->isDoubleTy() && Number->getValue().bitcastToAPInt().countr_zero() < 32;
}

void poolWideConstants(Module &M) {
  MapVector<Constant *, unsigned> Positions;
  SmallVector<Use *> Uses;
  for (Function &F : M)
    for (Instruction &I : make_filter_range(instructions(F), gainsFromPool))
      for (Use &Operand : I.operands()) {
        if (!isWide(*Operand))
          continue;
        if (Positions.size() < MaxConstants)
          Positions.try_emplace(cast<Constant>(Operand), Positions.size());
        if (Positions.contains(cast<Constant>(Operand)))
          Uses.push_back(&Operand);
      }
  if (Uses.empty())
    return;
  Type *Double = Type::getDoubleTy(M.getContext());
  auto *Table = ArrayType::get(Double, Positions.size());
  // "Externally initialised" keeps the back end from folding the loads.
  auto *Pool =
      new GlobalVariable(M, Table, /*isConstant=*/true, GlobalValue::InternalLinkage,
                         ConstantArray::get(Table, to_vector(Positions.keys())), "__kernelc_constants",
                         nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_CONST,
                         /*isExternallyInitialized=*/true);
  Pool->setAlignment(Align(16));
  for (Use *Operand : Uses) {
    IRBuilder<> B(cast<Instruction>(Operand->getUser()));
    const unsigned Position = Positions.lookup(cast<Constant>(*Operand));
    Operand->set(B.CreateLoad(Double, B.CreateConstInBoundsGEP1_32(Double, Pool, Position)));
  }
}

} // namespace kernelc
