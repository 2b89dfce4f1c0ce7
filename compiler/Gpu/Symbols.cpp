#include "Gpu/Symbols.h"

#include <string>

using namespace llvm;

namespace kernelc {

void renameLocalSymbols(Module &M) {
  unsigned Count = 0;
  for (GlobalObject &Symbol : M.global_objects())
    if (Symbol.hasLocalLinkage())
      Symbol.setName(Symbol.getName().starts_with("_Z")
                         ? Symbol.getName().split('.').first.str() + "_" + std::to_string(Count++)
                         : "__kernelc_" + std::to_string(Count++));
}

} // namespace kernelc
