#pragma once

#include "Pipeline/Pipeline.h"

namespace kernelc {

inline constexpr llvm::StringLiteral SymbolSection = "kernelc_symbols";

/// Builds host code that holds the program's module and CPU entries, and registers them when it is loaded.
/// It defines no visible symbol.
std::unique_ptr<llvm::Module> buildRegistration(DeviceProgram Program, const llvm::Triple &Host,
                                                llvm::LLVMContext &Context);

/// Adds entries to the section of `host_symbol`s. Even an empty list makes the section exist.
void addHostSymbols(llvm::Module &M, llvm::ArrayRef<std::pair<format::symbol_key, llvm::Constant *>> Symbols);

} // namespace kernelc
