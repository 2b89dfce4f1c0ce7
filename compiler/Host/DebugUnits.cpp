#include "Host/DebugUnits.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {

void mergeDebugUnits(Module &M) {
  auto IsFull = [](const DICompileUnit *Unit) {
    return Unit && Unit->getEmissionKind() == DICompileUnit::FullDebug;
  };
  if (count_if(M.debug_compile_units(), IsFull) < 2)
    return;
  DICompileUnit *First = *find_if(M.debug_compile_units(), IsFull);
  DebugInfoFinder Found;
  Found.processModule(M);
  for (DISubprogram *Function : Found.subprograms())
    if (IsFull(Function->getUnit()))
      Function->replaceUnit(First);

  NamedMDNode *Listed = M.getNamedMetadata("llvm.dbg.cu");
  const SmallVector<MDNode *> Units(Listed->operands());
  Listed->clearOperands();
  for (MDNode *Unit : Units)
    if (Unit == First || !IsFull(cast<DICompileUnit>(Unit)))
      Listed->addOperand(Unit);
}

} // namespace kernelc
