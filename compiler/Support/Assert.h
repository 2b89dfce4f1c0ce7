// Checks of the compiler's own invariants, which are on in every build. `assert` would not be: the layouts of
// Clang's classes depend on NDEBUG, so that has to be as it was when the libraries were built.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

/// Used like `assert`: `KERNELC_ASSERT(Size > 0 && "why it must be")`.
#define KERNELC_ASSERT(...)                                                                                  \
  ((__VA_ARGS__)                                                                                             \
       ? void()                                                                                              \
       : ::llvm::reportFatalInternalError(::llvm::Twine("a bug in kernelc, at " __FILE_NAME__ ":") +         \
                                          ::llvm::Twine(__LINE__) + ": " #__VA_ARGS__))
