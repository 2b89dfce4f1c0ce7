#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Has Eigen take its larger temporaries from the heap, since a device thread's stack has no room for them.
/// Comes before the support library is linked.
void moveEigenScratchToHeap(llvm::Module &M);

} // namespace kernelc
