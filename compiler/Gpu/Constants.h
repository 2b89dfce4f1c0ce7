// Brings the module's constants into the forms that PTX can hold and that the back end prints correctly.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// Makes each thread build the tables that PTX cannot initialise: those that hold the address of shared
/// memory, arithmetic on addresses, or their own address.
void buildAddressTables(llvm::Module &M);

/// Rewrites each initialiser as plain bytes and addresses. The back end misprints much else: `half` and
/// `bfloat` scalars, integers of odd widths, and vectors with padding or with elements smaller than a byte.
void flattenConstants(llvm::Module &M);

} // namespace kernelc
