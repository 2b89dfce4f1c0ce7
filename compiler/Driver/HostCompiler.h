// The g++ whose C++ and C libraries a program is built against.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace kernelc {

constexpr llvm::StringLiteral HostCompilerVariable = "KERNELC_HOST_COMPILER";

struct HostCompiler {
  std::string Path;
  std::string Installation; ///< Such as /usr/lib/gcc/x86_64-linux-gnu/12.
  /// The options that make Clang use the same headers and libraries, and let a program find them when it
  /// runs.
  std::vector<std::string> ClangOptions;
};

/// Asks the compiler that KERNELC_HOST_COMPILER names, or else `Usual`. Gives nothing if that variable is
/// empty, or if it is not set and `Usual` is missing or has no GCC behind it. Clang then searches by itself.
llvm::Expected<std::optional<HostCompiler>> findHostCompiler(llvm::StringRef Usual = "g++");

/// The major version of the GCC in this installation; zero if the folder's name does not tell.
unsigned gccVersionOf(llvm::StringRef Installation);

} // namespace kernelc
