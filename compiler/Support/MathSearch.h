#pragma once

#include <optional>
#include <string>

namespace kernelc {

struct MathLibrary {
  std::string Path;
  bool IsLibdevice;
};

/// NVIDIA's libdevice if a toolkit is found, otherwise kernelc's own. `KERNELC_MATH_LIBRARY` overrides the
/// search with a path, `libdevice` or `builtin`. Where it asks for libclc, which earlier releases used, that
/// means `builtin`. Nothing is found only if libdevice is asked for and missing.
std::optional<MathLibrary> findMathLibrary();

} // namespace kernelc
