#include "Analysis/Ordering.h"

#include "IR/Primitives.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace kernelc {

bool isOpaque(const CallInst &Call) {
  if (Call.doesNotAccessMemory() || Call.onlyAccessesInaccessibleMemory() || analyzableCallee(Call))
    return false;
  // PTX writes every address in brackets.
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return Assembly->getAsmString().contains('[');
  const Function *Callee = Call.getCalledFunction();
  return !Callee || !Callee->isDeclaration() || Callee->hasFnAttribute(InlinePtxAttribute);
}

static Ordering orderingOfCall(const CallInst &Call) {
  if (analyzableCallee(Call) || Call.doesNotAccessMemory() || Call.onlyAccessesInaccessibleMemory())
    return Ordering::None;
  if (Call.isInlineAsm() || isOpaque(Call) ||
      is_contained({Intrinsic::nvvm_membar_cta, Intrinsic::nvvm_membar_gl, Intrinsic::nvvm_membar_sys},
                   Call.getIntrinsicID()))
    return Ordering::Acquires;
  if (const std::optional<Primitive> Which = primitiveOf(*Call.getCalledFunction());
      Which && effectOf(*Which) == PrimitiveEffect::Fence)
    return Ordering::Acquires;
  // Of the C library, only printing and mathematics are left by now.
  return Call.isConvergent() ? Ordering::Synchronizes : Ordering::None;
}

Ordering orderingOf(const Instruction &I, const Origins &Pointers) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return Call->isVolatile() ? Ordering::Acquires : orderingOfCall(*Call);
  if (isa<FenceInst>(I))
    return Ordering::Acquires;
  if (!I.isAtomic() && !I.isVolatile())
    return Ordering::None;
  if (isa<StoreInst>(I))
    return Ordering::Synchronizes;
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  if (Update && !Update->isVolatile() && Update->getOrdering() == AtomicOrdering::Monotonic)
    return Ordering::None;
  // No other kernel can reach the heap's lists or shared memory.
  if (all_of(Pointers.of(*I.getOperand(0)), std::mem_fn(&Origin::isScratch)))
    return Ordering::Synchronizes;
  if (Update && !Update->isVolatile())
    return isAcquireOrStronger(Update->getOrdering()) ? Ordering::Acquires : Ordering::Synchronizes;
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I); Swap && !Swap->isVolatile())
    return isAcquireOrStronger(Swap->getMergedOrdering()) ? Ordering::Acquires : Ordering::Synchronizes;
  return Ordering::Acquires;
}

} // namespace kernelc
