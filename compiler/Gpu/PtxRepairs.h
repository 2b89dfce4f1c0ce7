#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace kernelc {

/// Rewrites the lines of the back end's output that NVIDIA's assembler would refuse or translate wrongly.
std::string repairPtx(llvm::StringRef Ptx);

} // namespace kernelc
