#pragma once

namespace llvm {
class Module;
}

namespace kernelc {

/// Clang initialises all of a file's `thread_local` variables when a thread first uses any. This gives each
/// its own initialiser, so that a kernel neither pays for the others nor has to be able to make them.
void separateThreadLocalInitializers(llvm::Module &M);

} // namespace kernelc
