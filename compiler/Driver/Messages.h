// What the driver's parts share: failing with a message, and argument lists.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/WithColor.h"

#include <string>
#include <vector>

namespace kernelc {

/// Prints the error, and returns the exit status.
inline int fail(const llvm::Twine &Text) {
  llvm::WithColor::error(llvm::errs(), "kernelc") << Text << "\n";
  return 1;
}

inline int fail(llvm::Error Problem) { return fail(llvm::toString(std::move(Problem))); }

inline llvm::SmallVector<const char *> pointersTo(const std::vector<std::string> &Arguments) {
  llvm::SmallVector<const char *> Pointers;
  for (const std::string &Argument : Arguments)
    Pointers.push_back(Argument.c_str());
  return Pointers;
}

} // namespace kernelc
