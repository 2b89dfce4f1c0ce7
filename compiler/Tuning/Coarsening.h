#pragma once

#include "format/module.hpp"

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace kernelc {

/// Adds a twin of an entry without loops, calls or barriers, in which a block does the work of `Blocks`, if
/// that keeps more loads in flight. Returns it, or why not, and sets `Transform`.
llvm::Expected<llvm::Function &> addCoarsenedEntry(llvm::Function &Entry, unsigned Blocks,
                                                   detail::format::launch_transform &Transform);

} // namespace kernelc
