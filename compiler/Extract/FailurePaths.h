#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// Where code is sure to fail, and first writes its message with a stream, makes it fail at the stream. That
/// is how many libraries assert, and it need not stop a build.
void cutStreamsFromFailures(llvm::Function &F);

} // namespace kernelc
