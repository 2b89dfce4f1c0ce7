#pragma once

#include "Pipeline/Pipeline.h"

namespace kernelc {

inline constexpr llvm::StringLiteral SymbolSection = "kernelc_symbols";

/// Builds host code that takes over the program's CPU entries, and registers them and its module when it is
/// loaded. It defines no visible symbol, and lacks the module itself until `embedModule` adds that.
std::unique_ptr<llvm::Module> buildRegistration(DeviceProgram &Program, const llvm::Triple &Host,
                                                llvm::LLVMContext &Context);

/// Completes the registration in `Host`, which may have been optimised meanwhile.
void embedModule(llvm::Module &Host, const format::module &Finished);

/// Adds entries to the section of `host_symbol`s. Even an empty list makes the section exist.
void addHostSymbols(llvm::Module &M, llvm::ArrayRef<std::pair<format::symbol_key, llvm::Constant *>> Symbols);

} // namespace kernelc
