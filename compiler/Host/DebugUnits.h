#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Moves all functions with full debug information into one compile unit. Several units in a module share
/// their types by references from one to another, on which gdb 13 gives up the whole program's information.
void mergeDebugUnits(llvm::Module &M);

} // namespace kernelc
