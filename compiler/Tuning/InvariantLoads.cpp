#include "Tuning/InvariantLoads.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace kernelc {

void markInvariantLoads(Function &Entry) {
  for (Instruction &I : instructions(Entry)) {
    const auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple())
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Load->getPointerOperand(), Objects, nullptr, /*MaxLookup=*/0);
    if (all_of(Objects, [](const Value *Object) {
          const auto *Parameter = dyn_cast<Argument>(Object);
          return Parameter && Parameter->hasNoAliasAttr() && Parameter->onlyReadsMemory() &&
                 !Parameter->hasByValAttr();
        }))
      I.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(I.getContext(), {}));
  }
}

} // namespace kernelc
