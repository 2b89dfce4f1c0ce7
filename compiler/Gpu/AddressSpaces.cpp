// Local variables must stay generic until the back end. The optimiser replaces a local that is only a copy of
// a constant by the constant itself. If the local had been cast to local memory, the cast would remain, and
// the constant's address would be read as a local one. So a `freeze` hides each local from the inference.
#include "Gpu/AddressSpaces.h"

#include "IR/Optimizer.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace kernelc {

void inferAddressSpaces(Module &M, TargetMachine &Machine) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (!isa<AllocaInst>(I))
        continue;
      auto *Hidden = new FreezeInst(&I, "", std::next(I.getIterator()));
      I.replaceUsesWithIf(Hidden, [&](const Use &U) {
        return U.getUser() != Hidden && !cast<Instruction>(U.getUser())->isLifetimeStartOrEnd();
      });
    }
  runPasses(M, Machine, "function(infer-address-spaces)");
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isa<FreezeInst>(I) && isa<AllocaInst>(I.getOperand(0))) {
        I.replaceAllUsesWith(I.getOperand(0));
        I.eraseFromParent();
      }
}

} // namespace kernelc
