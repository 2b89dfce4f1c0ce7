// Flags that make the host's arithmetic strict work in device code too.
// RUN: %kernelc -frounding-math -ftrapping-math -ftrapv %s -o %t
// RUN: %run %t

#include "check.hpp"
#include "same_on_device.hpp"

#include <climits>
#include <cmath>

int main() {
  check_same(
      "constrained operations", 8,
      [](std::size_t i) {
        const auto x = static_cast<float>(i);
        return x < 4 ? std::sin(x) / 3 + std::sqrt(x) * 0.1
                     : std::fmod(x, 3.F) + static_cast<int>(std::round(x / 2));
      },
      within{1e-6});

  int largest = INT_MAX;
  CHECK_THROWS(kernelc::kernel_error, "overflow", kernelc::parallel_for(1, [&](std::size_t) { ++largest; }));
}
