#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Undoes what `_FORTIFY_SOURCE` and `-fno-builtin` do to calls of the C library, which would leave device
/// code calling functions that only the host has. Runs before the support library is linked.
void normalizeLibraryCalls(llvm::Module &M);

} // namespace kernelc
