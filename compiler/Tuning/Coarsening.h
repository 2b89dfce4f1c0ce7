#pragma once

#include "format/module.hpp"

#include "llvm/IR/Function.h"

namespace kernelc {

/// Adds a twin of an entry without loops, calls or barriers, in which a block does the work of several, if
/// that keeps more loads in flight. Describes it in `Record`.
void addCoarsenedEntry(llvm::Function &Entry, detail::format::merged_entry &Record);

} // namespace kernelc
