#pragma once

#include "llvm/IR/Function.h"

namespace kernelc {

/// For the checking mode: makes each thread of an entry check that what it reached through a `noalias`
/// parameter was reached in no other way, unless nothing wrote there.
void addOverlapChecks(llvm::Function &Entry);

} // namespace kernelc
