#include "Gpu/SaturatingConversions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace llvm::Intrinsic;

namespace kernelc {

void dropSaturationTests(Function &F) {
  // By whether the source is a double, whether the result has 64 bits, and whether it is unsigned.
  static constexpr ID Instructions[2][2][2] = {{{nvvm_f2i_rz, nvvm_f2ui_rz}, {nvvm_f2ll_rz, nvvm_f2ull_rz}},
                                               {{nvvm_d2i_rz, nvvm_d2ui_rz}, {nvvm_d2ll_rz, nvvm_d2ull_rz}}};
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || !is_contained({fptosi_sat, fptoui_sat}, Call->getIntrinsicID()))
      continue;
    Value *Real = Call->getArgOperand(0);
    const bool IsDouble = Real->getType()->isDoubleTy();
    const bool IsWide = I.getType()->isIntegerTy(64);
    if (!(IsDouble || Real->getType()->isFloatTy()) || !(IsWide || I.getType()->isIntegerTy(32)))
      continue;
    const ID Which = Instructions[IsDouble][IsWide][Call->getIntrinsicID() == fptoui_sat];
    I.replaceAllUsesWith(IRBuilder<>(&I).CreateIntrinsic(I.getType(), Which, Real));
    I.eraseFromParent();
  }
}

} // namespace kernelc
