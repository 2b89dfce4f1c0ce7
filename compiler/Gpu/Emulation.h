#pragma once

#include "format/module.hpp"

#include "llvm/IR/Module.h"

namespace kernelc {

/// Turns what is particular to NVPTX in finished GPU code back into primitives and shared variables, so that
/// the CPU device can run it. Nothing else about the code changes.
void restorePrimitives(llvm::Module &M);

/// Adds a `void (ptr)` called `Name`, which calls the entry with parameters that are packed as the runtime
/// packs them for a GPU.
void addUnpacker(llvm::Module &M, const detail::format::entry &Entry, const llvm::Twine &Name);

} // namespace kernelc
