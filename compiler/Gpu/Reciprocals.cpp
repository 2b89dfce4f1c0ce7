#include "Gpu/Reciprocals.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {

void restoreReciprocals(Function &F) {
  if (F.getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE())
    return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Value *X = nullptr;
    if (!I.getType()->isFloatTy() || !match(&I, m_FDiv(m_SpecificFP(-1), m_Value(X))) || I.hasApproxFunc())
      continue;
    IRBuilder<> B(&I);
    I.replaceAllUsesWith(B.CreateFNeg(B.CreateIntrinsic(I.getType(), Intrinsic::nvvm_rcp_rn_f, X)));
    I.eraseFromParent();
  }
}

} // namespace kernelc
