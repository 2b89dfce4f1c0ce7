#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kernelc {

/// Turns the constrained operations of `-frounding-math` and `-ftrapping-math` into ordinary ones. Device
/// code has no rounding mode to set and no floating-point exceptions, so they mean the same there.
void relaxStrictMath(llvm::Function &F);

} // namespace kernelc
