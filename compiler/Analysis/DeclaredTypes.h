#pragma once

#include "llvm/IR/Instruction.h"

namespace kernelc {

/// Whether the source names an lvalue of an arithmetic type other than `char`, which C++ does not allow to be
/// a part of a pointer. The tables cannot tell an index into an array member from one that runs over the
/// whole object, but this can. Programs copy pointers out of objects through such casts all the same, so it
/// must not excuse a load.
bool isDeclaredANumber(const llvm::Instruction &Access);

} // namespace kernelc
