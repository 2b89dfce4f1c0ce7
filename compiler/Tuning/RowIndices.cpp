// A 32-bit sum that is then extended hides from later stages that consecutive iterations touch neighbours, so
// each access would compute its own address. Signed overflow is undefined, so the terms may be extended
// first.
#include "Tuning/RowIndices.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {
namespace {

struct Term {
  Value *Amount;
  bool IsSubtracted;
};

constexpr unsigned MaxDepth = 4;

/// Takes a sum apart as far as it changes within the loop.
void collectTerms(Term Sum, const Loop &L, unsigned Depth, SmallVectorImpl<Term> &Terms) {
  Value *Left = nullptr;
  Value *Right = nullptr;
  const bool Subtracts = match(Sum.Amount, m_NSWSub(m_Value(Left), m_Value(Right)));
  if (Depth == MaxDepth || L.isLoopInvariant(Sum.Amount) ||
      !(Subtracts || match(Sum.Amount, m_NSWAddLike(m_Value(Left), m_Value(Right))))) {
    Terms.push_back(Sum);
    return;
  }
  collectTerms({Left, Sum.IsSubtracted}, L, Depth + 1, Terms);
  collectTerms({Right, Sum.IsSubtracted != Subtracts}, L, Depth + 1, Terms);
}

void split(GetElementPtrInst &Address, const Loop &L) {
  Value *Index = nullptr;
  if (Address.getNumIndices() != 1 || !L.isLoopInvariant(Address.getPointerOperand()) ||
      !match(Address.getOperand(1), m_SExtLike(m_Value(Index))))
    return;
  SmallVector<Term> Terms;
  collectTerms({Index, false}, L, 0, Terms);
  const auto Changing = std::ranges::partition(Terms, [&](Term T) { return L.isLoopInvariant(T.Amount); });
  if (Terms.size() < 2 || Changing.size() != 1 || !isa<PHINode>(Changing[0].Amount) ||
      cast<PHINode>(Changing[0].Amount)->getParent() != L.getHeader())
    return;
  IRBuilder<> B(&Address);
  Value *Sum = Address.getPointerOperand();
  for (const Term &Each : Terms) {
    Value *Wide = B.CreateSExt(Each.Amount, Address.getOperand(1)->getType());
    Sum = B.CreateGEP(Address.getSourceElementType(), Sum, Each.IsSubtracted ? B.CreateNeg(Wide) : Wide);
  }
  Address.replaceAllUsesWith(Sum);
  RecursivelyDeleteTriviallyDeadInstructions(&Address);
}

} // namespace

void splitRowIndices(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (const Loop *L = Loops.getLoopFor(I.getParent()); L && L->isInnermost() && isa<GetElementPtrInst>(I))
      split(cast<GetElementPtrInst>(I), *L);
}

} // namespace kernelc
