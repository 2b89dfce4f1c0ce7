#include "Gpu/LineDirectives.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace kernelc {

void keepOnlyLineDirectives(Module &M) {
  stripNonLineTableDebugInfo(M);
  DebugInfoFinder Finder;
  Finder.processModule(M);
  M.getOrInsertNamedMetadata("llvm.dbg.cu")->clearOperands();
  DenseMap<DICompileUnit *, DICompileUnit *> Units;
  for (DICompileUnit *Old : Finder.compile_units())
    Units[Old] = DIBuilder(M).createCompileUnit(Old->getSourceLanguage(), Old->getFile(), "kernelc", true, "",
                                                0, "", DICompileUnit::DebugDirectivesOnly);
  for (DISubprogram *Function : Finder.subprograms())
    if (Function->getUnit())
      Function->replaceUnit(Units[Function->getUnit()]);
}

} // namespace kernelc
