#pragma once

#include "llvm/Option/ArgList.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace kernelc {

/// The options that make Clang build for the same libraries and ABI as `Compiler` does. Where the user's own
/// options choose the libraries, those stay. Refuses a C++ library that kernelc cannot work with.
llvm::Expected<std::vector<std::string>> chooseSystem(const llvm::opt::ArgList &Given,
                                                      llvm::StringRef Compiler);

} // namespace kernelc
