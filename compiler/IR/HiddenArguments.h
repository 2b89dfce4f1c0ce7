#pragma once

#include "llvm/IR/IRBuilder.h"

namespace kernelc {

/// Gives the address of `Variable` at the start of `Root`.
using AddressSource = llvm::function_ref<llvm::Value *(llvm::Function &Root, llvm::GlobalVariable &Variable,
                                                       llvm::IRBuilderBase &B)>;

/// Removes `Variables` from a module whose calls are all direct. Each visible function gets their addresses
/// from `Source`, and passes on to its callees those that they need.
void passAsArguments(llvm::Module &M, llvm::ArrayRef<llvm::GlobalVariable *> Variables, AddressSource Source);

/// Erases the variable. Each visible function gets a local of that name instead, which starts as zero, and
/// passes it on in the same way.
void makeCounterLocal(llvm::Module &M, llvm::GlobalVariable &Counter, llvm::StringRef Name);

/// Replaces the function, which must be local, by one with a pointer as a further parameter. `Argument`
/// builds that before each call.
llvm::Function &addPointerParameter(llvm::Function &Old,
                                    llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &)> Argument);

/// Replaces these constants, and those that lead to them, by locals. Each visible function fills the ones
/// that it needs when it starts, and passes them on, so a table's address stays valid for as long as the
/// thread runs.
void makeTablesLocal(llvm::Module &M, llvm::ArrayRef<llvm::GlobalVariable *> Chosen);

} // namespace kernelc
