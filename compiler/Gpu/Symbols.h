// The names in a module's PTX. They fall into three sets that cannot meet:
//
//     entries                                   start with a letter, and hold no `$`
//     internal functions and variables          start with `_`, or hold a `$`
//     what LLVM and the assembler add           registers and labels start with `%` or `$`; the rest are
//                                               listed in Symbols.cpp, and no entry gets such a name
#pragma once

#include "llvm/IR/Module.h"

#include <string>

namespace kernelc {

/// An unused name for an entry, which reads like the kernel's name in a profiler and ends in `Suffix`.
std::string makeEntrySymbol(const llvm::Module &M, llvm::StringRef KernelName, llvm::StringRef Suffix);

/// Gives each internal function and variable a name that no entry can want.
void renameLocalSymbols(llvm::Module &M);

} // namespace kernelc
