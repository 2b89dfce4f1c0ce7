#include "Gpu/MathTables.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

static GlobalVariable *copyToGlobalMemory(GlobalVariable &Table) {
  auto *Copy = new GlobalVariable(*Table.getParent(), Table.getValueType(), /*isConstant=*/true,
                                  GlobalValue::InternalLinkage, Table.getInitializer(), Table.getName(),
                                  &Table, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  Copy->copyAttributesFrom(&Table);
  return Copy;
}

void moveTablesToGlobalMemory(Module &M) {
  DenseMap<GlobalVariable *, GlobalVariable *> Copies;
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      auto *Load = dyn_cast<LoadInst>(&I);
      if (!Load || Load->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_CONST)
        continue;
      SmallVector<GEPOperator *> Steps;
      Value *Base = Load->getPointerOperand();
      for (; isa<GEPOperator>(Base); Base = Steps.back()->getPointerOperand())
        Steps.push_back(cast<GEPOperator>(Base));
      auto *Table = dyn_cast<GlobalVariable>(Base);
      if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer())
        continue;
      GlobalVariable *&Copy = Copies[Table];
      Value *Address = Copy = Copy ? Copy : copyToGlobalMemory(*Table);
      IRBuilder<> B(Load);
      for (GEPOperator *Step : reverse(Steps))
        Address = B.CreateGEP(Step->getSourceElementType(), Address, SmallVector<Value *>(Step->indices()),
                              "", Step->getNoWrapFlags());
      Load->setOperand(LoadInst::getPointerOperandIndex(), Address);
      Load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(M.getContext(), {}));
    }
}

} // namespace kernelc
