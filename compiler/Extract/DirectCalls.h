#pragma once

#include "Extract/Reachability.h"

namespace kernelc {

/// Turns each indirect call into a switch over direct ones, and each address of a function or a vtable into
/// its symbol key. The functions that it adds become part of `Live`.
void makeCallsDirect(llvm::Module &M, LiveCode &Live);

} // namespace kernelc
