// LLVM knows this loop, but not that a GPU can count bits. Once the loop ends by a counter, later passes work
// out its results and drop it.
#include "Tuning/BitCounts.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {

static bool isCounter(const PHINode &Carried) {
  return match(Carried.getIncomingValueForBlock(Carried.getParent()),
               m_Add(m_Specific(&Carried), m_ConstantInt()));
}

/// The value whose bits a loop of one block clears one by one, if it does nothing else but count.
static PHINode *findClearedBits(BasicBlock &Loop) {
  CmpPredicate Test;
  Value *Rest = nullptr;
  BasicBlock *IfTrue = nullptr;
  BasicBlock *IfFalse = nullptr;
  if (pred_size(&Loop) != 2 ||
      !match(Loop.getTerminator(), m_Br(m_ICmp(Test, m_Value(Rest), m_Zero()), IfTrue, IfFalse)) ||
      !ICmpInst::isEquality(Test) || IfTrue == IfFalse ||
      (Test == ICmpInst::ICMP_EQ ? IfFalse : IfTrue) != &Loop ||
      any_of(Loop, [](const Instruction &I) { return I.mayHaveSideEffects(); }))
    return nullptr;
  PHINode *Bits = nullptr;
  for (PHINode &Carried : Loop.phis())
    if (Carried.getIncomingValueForBlock(&Loop) == Rest &&
        match(Rest, m_c_And(m_Specific(&Carried), m_Add(m_Specific(&Carried), m_AllOnes()))))
      Bits = &Carried;
    else if (!isCounter(Carried))
      return nullptr;
  return Bits;
}

void countBitLoops(Function &F) {
  for (BasicBlock &Loop : F) {
    PHINode *Bits = findClearedBits(Loop);
    if (!Bits)
      continue;
    BasicBlock *Before = Bits->getIncomingBlock(Bits->getIncomingBlock(0) == &Loop ? 1 : 0);
    IRBuilder<> B(Before->getTerminator());
    Value *Set = B.CreateUnaryIntrinsic(Intrinsic::ctpop, Bits->getIncomingValueForBlock(Before));
    Constant *One = ConstantInt::get(Bits->getType(), 1);
    Value *Iterations = B.CreateBinaryIntrinsic(Intrinsic::umax, Set, One);

    B.SetInsertPoint(Bits);
    PHINode *Left = B.CreatePHI(Bits->getType(), 2);
    auto &Latch = cast<BranchInst>(*Loop.getTerminator());
    B.SetInsertPoint(&Latch);
    Value *Fewer = B.CreateNUWSub(Left, One);
    Left->addIncoming(Iterations, Before);
    Left->addIncoming(Fewer, &Loop);
    Latch.setCondition(Latch.getSuccessor(0) == &Loop ? B.CreateIsNotNull(Fewer) : B.CreateIsNull(Fewer));
  }
}

} // namespace kernelc
