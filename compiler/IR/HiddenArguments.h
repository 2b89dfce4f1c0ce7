#pragma once

#include "llvm/IR/IRBuilder.h"

namespace kernelc {

/// Gives the address of `Variable` at the start of `Root`.
using AddressSource = llvm::function_ref<llvm::Value *(llvm::Function &Root, llvm::GlobalVariable &Variable,
                                                       llvm::IRBuilderBase &B)>;

/// Removes `Variables` from a module whose calls are all direct. Each visible function gets their addresses
/// from `Source`, and passes on to its callees those that they need.
void passAsArguments(llvm::Module &M, llvm::ArrayRef<llvm::GlobalVariable *> Variables, AddressSource Source);

} // namespace kernelc
