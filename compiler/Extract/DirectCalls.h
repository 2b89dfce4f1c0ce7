#pragma once

#include "Extract/Reachability.h"

namespace kernelc {

/// Turns each indirect call into a switch over direct ones, and each address of a function or a vtable into
/// its symbol key.
void makeCallsDirect(llvm::Module &M, const LiveCode &Live);

} // namespace kernelc
