#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Gives each defined variadic function a last parameter that points to its extra arguments. Runs on
/// unoptimised x86-64 IR whose calls are all direct.
void lowerVariadics(llvm::Module &M);

} // namespace kernelc
