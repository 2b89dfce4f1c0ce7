#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Turns each long or variable `memmove`, `memcpy` and `memset` into loops as wide as its alignment allows.
/// The back end's own loops move single bytes, and it silently drops a `memmove` between a generic pointer
/// and one whose address space it knows.
void expandBlockCopies(llvm::Module &M);

} // namespace kernelc
