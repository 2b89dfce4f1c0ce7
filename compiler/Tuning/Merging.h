#pragma once

#include "format/module.hpp"

#include "llvm/IR/Function.h"

namespace kernelc {

/// Adds a twin of the entry in which one thread does the work of several, if they have much work in common.
/// Returns it, or null, and describes it in `Record`.
llvm::Function *addMergedEntry(llvm::Function &Entry, detail::format::merged_entry &Record);

} // namespace kernelc
