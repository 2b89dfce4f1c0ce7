#include "Analysis/SharedVariables.h"

#include "IR/IRHelpers.h"
#include "Unit/Unit.h"

#include "llvm/Support/NVPTXAddrSpace.h"

#include <map>

using namespace llvm;

namespace kernelc {

/// In a GPU's code, the declaration that stands for dynamic shared memory is not one.
static bool isSharedVariable(const GlobalVariable *V) {
  return V->hasAttribute(SharedAttribute) ||
         (V->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED && !V->isDeclaration());
}

SharedLayout layOutSharedVariables(ArrayRef<Function *> Roots) {
  std::map<Align, SetVector<GlobalVariable *>, std::greater<>> ByAlignment;
  for (Function *Root : Roots)
    for (GlobalVariable *V : findVariablesUsedBy(*Root))
      if (isSharedVariable(V))
        ByAlignment[V->getAlign().valueOrOne()].insert(V);

  SharedLayout Layout;
  for (const auto &[Needed, Variables] : ByAlignment) {
    Layout.Alignment = std::max(Layout.Alignment, Needed);
    for (GlobalVariable *V : Variables) {
      Layout.Offsets[V] = alignTo(Layout.Bytes, Needed);
      Layout.Bytes = Layout.Offsets[V] + V->getDataLayout().getTypeAllocSize(V->getValueType());
    }
  }
  return Layout;
}

} // namespace kernelc
