// nvcc reads a file twice, and defines `__CUDA_ARCH__` only for the device. kernelc reads it once, with that
// macro defined, so host code takes the device's side of each test.
#pragma once

#include <functional>

namespace clang {
class Preprocessor;
class Token;
} // namespace clang

namespace kernelc {

/// From here on, warns of each test of `__CUDA_ARCH__` that may be meant to give the host other code.
/// The result must be given each token that the parser gets.
std::function<void(const clang::Token &)> warnOfCudaArchTests(clang::Preprocessor &PP);

} // namespace kernelc
