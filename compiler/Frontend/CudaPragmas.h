// The pragmas through which <kernelc/cuda.hpp> changes how the rest of a file is read.
#pragma once

namespace kernelc {

/// Makes every preprocessor know them, also one that only preprocesses.
void registerCudaPragmas();

} // namespace kernelc
