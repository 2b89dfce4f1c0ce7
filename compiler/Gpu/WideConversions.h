#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// Expands conversions between floating types and integers of 65 to 128 bits, for which the NVPTX back end
/// would call a run-time library that the GPU does not have.
void expandWideConversions(llvm::Module &M);

} // namespace kernelc
