#include "Portable/SharedAlignment.h"

#include "IR/Primitives.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

Align dynamicSharedAlignment(const Module &M) {
  const Function *Declared = M.getFunction(symbolOf(Primitive::dynamic_shared));
  return std::max(Align(16), Declared ? Declared->getAttributes().getRetAlignment().valueOrOne() : Align());
}

void alignDynamicShared(Module &M) {
  Function *Declared = M.getFunction(symbolOf(Primitive::dynamic_shared));
  if (!Declared)
    return;
  // The header passes the address straight to `__builtin_assume_aligned`.
  Align Strictest = dynamicSharedAlignment(M);
  for (const User *Address : Declared->users())
    for (const User *Use : Address->users())
      if (const auto *Assumption = dyn_cast<AssumeInst>(Use))
        if (const std::optional<OperandBundleUse> Bundle = Assumption->getOperandBundle("align"))
          if (const auto *Bytes = dyn_cast<ConstantInt>(Bundle->Inputs[1]))
            Strictest = std::max(Strictest, Bytes->getAlignValue());
  Declared->addRetAttr(Attribute::getWithAlignment(M.getContext(), Strictest));
}

} // namespace kernelc
