#pragma once

#include "cuda/ptx/lexer.hpp"

namespace kernelc::detail::cuda::ptx {

/// The first driver that reads the module's `.version`, as `cuDriverGetVersion` counts. Zero if it has none.
inline int oldest_driver_for(std::string_view text) {
  lexer tokens(text);
  if (tokens.next() != ".version")
    return 0;
  const std::string_view version = tokens.next();
  const std::size_t dot = version.find('.');
  const auto major = static_cast<int>(to_number(version.substr(0, dot)).value_or(0));
  const auto minor = static_cast<int>(to_number(version.substr(dot + 1)).value_or(0));
  // PTX 7.0 came with CUDA 11.0, and the two count in step, except that CUDA 12.6 brought no new version.
  const int skipped = major == 8 && minor >= 6 ? 1 : 0;
  return (major + 4) * 1000 + (minor + skipped) * 10;
}

} // namespace kernelc::detail::cuda::ptx
