// Which calls are inlined.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Notes on each function how many copies of it a kernel would hold if every call were inlined.
void countCopies(llvm::Module &M);

/// Whether a thread that runs `F` and does not fail may make a call that is never inlined, such as one of the
/// heap.
bool makesCalls(llvm::Function &F);

/// Marks the function `noinline` if those copies are not worth their size. It must have been simplified, with
/// its own callees inlined or marked.
void weighCopies(llvm::Function &F);

/// Removes the notes of `countCopies`.
void forgetCopies(llvm::Module &M);

/// Takes back the marks of `weighCopies`. Returns whether there were any.
bool allowAllCopies(llvm::Module &M);

/// Inlines what LLVM's cost model left, short of recursion, `noinline` and runaway growth: a call that stays
/// keeps its caller's state in local memory. Returns whether anything changed.
bool inlineRemainingCalls(llvm::Module &M);

} // namespace kernelc
