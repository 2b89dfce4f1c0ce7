// Where kernelc's own files and NVIDIA's optional tools are.
#pragma once

#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>

namespace kernelc {

std::string executablePath();

/// `Relative` under the folder that holds `bin/kernelc`, so that an installation can be moved.
std::string installedPath(const llvm::Twine &Relative);

std::optional<std::string> findPtxas();

} // namespace kernelc
