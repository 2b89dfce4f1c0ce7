#include "Analysis/DeclaredTypes.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace kernelc {

// A tag is {the type of the outermost object, that of the lvalue, its offset}, and a type starts with its
// name.

bool isDeclaredANumber(const Instruction &Access) {
  const MDNode *Tag = isa<LoadInst, StoreInst>(Access) ? Access.getMetadata(LLVMContext::MD_tbaa) : nullptr;
  const auto *Type = Tag && Tag->getNumOperands() >= 3 ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  const auto *Name = Type ? dyn_cast<MDString>(Type->getOperand(0)) : nullptr;
  static constexpr StringLiteral Numbers[] = {"bool",     "short",  "int",   "long",  "long long",
                                              "_Float16", "__bf16", "float", "double"};
  return Name && is_contained(Numbers, Name->getString());
}

} // namespace kernelc
