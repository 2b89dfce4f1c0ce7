#pragma once

#include <optional>
#include <string>

namespace kernelc {

struct MathLibrary {
  std::string Path;
  bool IsLibdevice;
};

/// NVIDIA's libdevice if a toolkit is found, otherwise libclc. `KERNELC_MATH_LIBRARY` overrides the search
/// with a path, `libdevice` or `libclc`.
std::optional<MathLibrary> findMathLibrary();

} // namespace kernelc
