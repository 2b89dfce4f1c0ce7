// Local variables must stay generic until the back end. The optimiser replaces a local that is only a copy of
// a constant by the constant itself. If the local had been cast to local memory, the cast would remain, and
// the constant's address would be read as a local one. So a `freeze` hides each local from the inference.
#include "Gpu/AddressSpaces.h"

#include "IR/Optimizer.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

void replacePointerMasks(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Masked = dyn_cast<IntrinsicInst>(&I);
    if (!Masked || Masked->getIntrinsicID() != Intrinsic::ptrmask)
      continue;
    IRBuilder<> B(Masked);
    Value *Pointer = Masked->getArgOperand(0);
    Value *Mask = Masked->getArgOperand(1);
    Value *Address = B.CreatePtrToInt(Pointer, Mask->getType());
    Value *Cleared = B.CreateAnd(Address, B.CreateNot(Mask));
    Masked->replaceAllUsesWith(B.CreatePtrAdd(Pointer, B.CreateNeg(Cleared)));
    Masked->eraseFromParent();
  }
}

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
