// Where kernelc's own files and NVIDIA's optional tools are.
#pragma once

#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>
#include <vector>

namespace kernelc {

std::string executablePath();

/// `Relative` under the folder that holds `bin/kernelc`, so that an installation can be moved.
std::string installedPath(const llvm::Twine &Relative);

/// Where a CUDA toolkit may be, the likeliest first.
std::vector<std::string> toolkitRoots();

std::optional<std::string> findPtxas();

} // namespace kernelc
