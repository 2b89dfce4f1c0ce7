// Products of half and bfloat16, in each width of panel and each orientation.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
#include "Inputs/products.hpp"

int main() {
  using enum left_factor;
  check_products<shape<gpu::bfloat16, 64, 128, 64, 128, plain, false>>();
  check_products<shape<gpu::half, 128, 32, 32, 128, transposed, true>>();
  check_products<shape<gpu::half, 128, 48, 16, 256, in_registers, false>>();
  check_products<shape<gpu::bfloat16, 32, 32, 32, 64, transposed, false>>();
}
