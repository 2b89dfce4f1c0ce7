#pragma once

#include "format/module.hpp"

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace kernelc {

/// Adds a twin of the entry in which one thread does the work of `Threads`, if they have much work in common.
/// Returns it, or why not, and sets `Transform`.
llvm::Expected<llvm::Function &> addMergedEntry(llvm::Function &Entry, unsigned Threads,
                                                detail::format::launch_transform &Transform);

} // namespace kernelc
