#include "Gpu/PackedConversions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {

void packConversions(Function &F) {
  auto WidenedHalf = [](Value *&Rounded) {
    return m_ZExt(m_BitCast(m_Value(Rounded, m_FPTrunc(m_Value()))));
  };
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Value *Low = nullptr;
    Value *High = nullptr;
    if (!I.getType()->isIntegerTy(32) ||
        !match(&I, m_c_Or(WidenedHalf(Low), m_Shl(WidenedHalf(High), m_SpecificInt(16)))) ||
        !Low->getType()->is16bitFPTy() || Low->getType() != High->getType())
      continue;
    IRBuilder<> B(&I);
    Value *Pair = PoisonValue::get(FixedVectorType::get(Low->getType(), 2));
    Pair = B.CreateInsertElement(B.CreateInsertElement(Pair, Low, B.getInt32(0)), High, B.getInt32(1));
    I.replaceAllUsesWith(B.CreateBitCast(Pair, I.getType()));
    RecursivelyDeleteTriviallyDeadInstructions(&I);
  }
}

} // namespace kernelc
