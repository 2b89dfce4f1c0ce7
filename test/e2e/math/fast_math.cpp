// -ffast-math takes the GPU's approximate instructions, and needs no math library for them.
// RUN: env KERNELC_MATH_LIBRARY=%t.missing %kernelc -ffast-math %s -o %t
// RUN: %run %t
// RUN: env KERNELC_MATH_LIBRARY=%t.missing not %kernelc %s -c -o %t.o 2>&1 | FileCheck %s
// CHECK: cannot read the math library {{.*}}.missing

#include "same_on_device.hpp"

#include <array>
#include <cmath>

int main() {
  check_same(
      "approximations", 12,
      [](std::size_t i) {
        const float x = 0.1F * static_cast<float>(i + 1);
        return std::array{std::exp(x), std::exp2(x), std::log(x), std::log2(x), std::log10(x),
                          std::sin(x), std::cos(x),  std::tan(x), std::sqrt(x)};
      },
      within{1e-5});
}
