// Small operations on IR that several stages share.
#pragma once

#include "Support/Diagnostic.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace kernelc {

/// Calls the function of that name, declaring it if need be.
llvm::CallInst *emitCall(llvm::IRBuilderBase &B, llvm::StringRef Name, llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Arguments = {});

/// Makes this point an error, if a kernel reaches it. A newline in `Text` separates the remedy.
void emitUnsupported(llvm::IRBuilderBase &B, const llvm::Twine &Text);

/// Replaces each call of the named function by what `Make` builds before it; null for a call without a
/// result.
void replaceCalls(llvm::Module &M, llvm::StringRef Name,
                  llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::CallInst &)> Make);

/// Gives the loop that `Latch` closes these properties alone.
void setLoopHints(llvm::Instruction &Latch, llvm::ArrayRef<llvm::StringRef> Hints);

/// A hint for a loop that seldom runs, so that those within it are not worth much code.
constexpr llvm::StringLiteral SeldomRun = "kernelc.loop.seldom";

bool loadsVTablePointer(const llvm::Instruction &I);

/// The functions and variables that a constant mentions, not looking into their initialisers.
llvm::SmallSetVector<llvm::GlobalValue *, 4> findGlobals(llvm::Constant &C);

/// The variables that the initialiser of `Holder` names, those that theirs name, and so on. `Holder` is among
/// them only if they lead back to it.
llvm::SetVector<llvm::GlobalVariable *> findPointees(llvm::GlobalVariable &Holder);

/// `Root` and the functions that it calls, to any depth, declarations included.
llvm::SetVector<llvm::Function *> findCallees(llvm::Function &Root);

/// The variables that `Root` or its callees name, and those that their initialisers lead to.
llvm::SetVector<llvm::GlobalVariable *> findVariablesUsedBy(llvm::Function &Root);

/// Has `Roots` call copies of their callees, to any depth, which can then be changed for them alone. Returns
/// `Roots` and the copies.
llvm::SetVector<llvm::Function *> giveOwnCallees(llvm::ArrayRef<llvm::Function *> Roots);

/// The functions that can call themselves.
llvm::DenseSet<const llvm::Function *> findRecursive(llvm::Module &M);

/// Drops the functions and variables that no visible symbol reaches.
void dropUnused(llvm::Module &M);

/// The file of a scope: as the user named it where possible, and usable from the compiler's folder.
std::string pathOf(const llvm::DILocalScope &Scope);

} // namespace kernelc
