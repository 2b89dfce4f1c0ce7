#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Gives each defined variadic function a last parameter that points to its extra arguments. Runs on
/// unoptimised x86-64 IR whose calls are all direct.
void lowerVariadics(llvm::Module &M);

/// Turns `printf`, `puts` and `putchar` into the CUDA driver's `vprintf`. For the GPU only; runs once formats
/// have become constants.
void lowerPrintf(llvm::Module &M);

} // namespace kernelc
