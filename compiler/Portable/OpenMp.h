// Gives OpenMP's directives in device code the meaning that they have in a team of one thread.
#pragma once

namespace llvm {
class Module;
}

namespace kernelc {

/// Replaces each call that Clang made of the OpenMP runtime. `M` must be as Clang left it, not yet optimised.
void serializeOpenMp(llvm::Module &M);

} // namespace kernelc
