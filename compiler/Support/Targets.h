#pragma once

namespace kernelc {

/// Registers LLVM's back ends for x86 and NVPTX. Builds of LLVM differ in which others they have.
void initializeTargets();

} // namespace kernelc
