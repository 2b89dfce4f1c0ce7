#pragma once

namespace llvm {
class CallInst;
} // namespace llvm

namespace kernelc {

/// Replaces \p Call, which is inline assembly, by generic IR if it is empty, a comment, or one of the
/// instructions that libraries write by hand to pin an operand order. Otherwise leaves it.
void lowerX86Assembly(llvm::CallInst &Call);

} // namespace kernelc
