// `solve(a[i], x[i], y[i], z[i])` computes the addresses of its results first, and each then holds two
// registers throughout. A kernel's parameters hold none, so keeping `i` alone is cheaper.
#include "Tuning/LateAddresses.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace kernelc {

constexpr unsigned MaxDepth = 6;

static bool isAddressArithmetic(const Instruction &I) {
  return isa<GetElementPtrInst, SExtInst, ZExtInst>(I) ||
         is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl},
                      I.getOpcode());
}

static bool followsFromParameters(const Value *V, unsigned Depth) {
  const auto *I = dyn_cast<Instruction>(V);
  return !I || (Depth < MaxDepth && isAddressArithmetic(*I) &&
                all_of(
                    I->operand_values(),
                    [&](const Value *Operand) { return followsFromParameters(Operand, Depth + 1); }));
}

static void sinkOperands(Instruction &User, ArrayRef<Value *> Operands, const LoopInfo &Loops,
                         unsigned Depth) {
  for (Value *Operand : Operands) {
    auto *I = dyn_cast<Instruction>(Operand);
    if (!I || Depth == MaxDepth || !I->hasOneUse() || !isAddressArithmetic(*I) ||
        Loops.getLoopFor(I->getParent()) != Loops.getLoopFor(User.getParent()) ||
        count_if(I->operand_values(), [](const Value *V) { return !followsFromParameters(V, 0); }) > 1)
      continue;
    I->moveBefore(User.getIterator());
    sinkOperands(*I, SmallVector<Value *>(I->operand_values()), Loops, Depth + 1);
  }
}

void computeAddressesLate(Function &F) {
  if (F.getCallingConv() != CallingConv::PTX_Kernel)
    return;
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (Instruction &I : instructions(F))
    if (auto *Store = dyn_cast<StoreInst>(&I))
      sinkOperands(*Store, Store->getPointerOperand(), Loops, 0);
}

} // namespace kernelc
