// Much code for nvcc ends a reduction in one warp, and counts on its lanes to run each instruction together:
//
//     volatile int* sums = shared;
//     sums[lane] += sums[lane + 16];
//     sums[lane] += sums[lane + 8];
//
// A thread that yields goes on only after every other one has had a turn. So if each yields before each such
// access, none makes its next access before all have made this one.
#include "Cpu/VolatileSteps.h"

#include "Analysis/SharedVariables.h"
#include "Cpu/Polling.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace kernelc {

static bool isVolatileAccess(const Instruction &I) {
  const Value *Address = getLoadStorePointerOperand(&I);
  return Address && I.isVolatile() && !I.isAtomic() && !isa<AllocaInst>(getUnderlyingObject(Address));
}

void stepAtVolatileAccesses(Module &M) {
  SetVector<Function *> Stepping;
  for (Function &Thread : M) {
    if (Thread.isDeclaration() || Thread.hasLocalLinkage())
      continue;
    const auto Reached = findCallees(Thread);
    if (layOutSharedVariables(&Thread).Bytes > 0 ||
        any_of(Reached, [](const Function *F) { return primitiveOf(*F) == Primitive::dynamic_shared; }))
      Stepping.insert_range(Reached);
  }
  for (Function *F : Stepping)
    for (Instruction &I : instructions(*F))
      if (isVolatileAccess(I)) {
        IRBuilder<> B(&I);
        emitYield(B);
      }
}

} // namespace kernelc
