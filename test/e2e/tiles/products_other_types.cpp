// Products of float, tf32 and int8.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
#include "Inputs/products.hpp"

int main() {
  using enum left_factor;
  check_products<shape<float, 64, 32, 16, 64, plain, false>>();
  check_products<shape<float, 48, 48, 24, 96, transposed, true>>();
  check_products<shape<float, 64, 16, 16, 128, plain, true, /*IsTf32=*/true>>();
  check_products<shape<float, 16, 16, 16, 32, in_registers, false, /*IsTf32=*/true>>();
  check_products<shape<std::int8_t, 64, 32, 64, 128, plain, true>>();
  check_products<shape<std::int8_t, 32, 32, 32, 64, transposed, false>>();
}
