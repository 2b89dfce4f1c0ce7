#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace kernelc {

/// Rewrites the common SSE, AVX and FMA intrinsics, and inline assembly that is empty or one such
/// instruction, as generic IR. Anything else stays, for the checker to report if a kernel reaches it.
void lowerX86Intrinsics(llvm::Function &F);

} // namespace kernelc
