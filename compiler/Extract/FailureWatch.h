// Blocks that wait for each other, in a parallel algorithm or in `sync_grid`, watch for a failure. If they
// named the failure record for that, each such kernel would count as one that can fail. So they read
// `__kernelc_watched_failure`.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Replaces each such read: by null in a kernel whose other code cannot fail, and by the record's address
/// elsewhere.
void resolveFailureWatch(llvm::Module &M);

} // namespace kernelc
