#include "Analysis/CodeTraits.h"

#include "Analysis/SharedVariables.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

CodeTraits findCodeTraits(Function &Body, const DenseSet<const Function *> &Recursive) {
  CodeTraits Found;
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(Body, BackEdges);
  Found.IsStraight = BackEdges.empty();
  for (Function *F : findCallees(Body)) {
    Found.NeedsStack |= Recursive.contains(F);
    Found.IsStraight &= F == &Body || F->isDeclaration();
    Found.SyncsGrid |= primitiveOf(*F) == Primitive::sync_grid;
    Found.Cooperates |= F->isDeclaration() && F->isConvergent() && !F->doesNotReturn();
    for (Instruction &I : instructions(*F)) {
      Found.NeedsStack |= isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca();
      Found.MayReorderMath |= isa<FPMathOperator>(I) && (I.hasAllowReassoc() || I.hasAllowReciprocal());
      Found.IsStraight &=
          !I.isAtomic() && !(isa<MemIntrinsic>(I) && !isa<Constant>(cast<MemIntrinsic>(I).getLength()));
    }
  }
  Found.Cooperates |= any_of(findVariablesUsedBy(Body), [](const GlobalVariable *V) {
    return V->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  });
  Found.SharedBytes = layOutSharedVariables(&Body).Bytes;
  return Found;
}

} // namespace kernelc
