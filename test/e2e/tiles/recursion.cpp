// A loop over tiles in a recursive function works, unless it is entered from its own body.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include <check.hpp>
#include <kernelc/tiles.hpp>

#include <vector>

namespace gpu = kernelc;
using numbers = gpu::matrix_view<const double>;
using piece = gpu::shared_tile<double, 8, 4>;

void count_steps(numbers source, int depth, int& steps) {
  gpu::for_each_tile(gpu::across<8, 4>(source, 0), [&](const piece&) {
    if (depth > 1)
      count_steps(source, depth - 1, steps);
    else if (gpu::thread_idx().x == 0)
      ++steps;
  });
}

[[kernel]] void count_steps_twice(numbers source, int depth, int& steps) {
  count_steps(source, depth, steps);
  count_steps(source, depth, steps);
}

int main() {
  const std::vector<double> elements(12);
  int steps = 0;
  gpu::launch(count_steps_twice, {1, 32}, numbers(elements, 1, 12), 1, steps);
  CHECK_EQ(steps, 6);
  CHECK_THROWS(gpu::kernel_error, "entered again from its own body",
               gpu::launch(count_steps_twice, {1, 32}, numbers(elements, 1, 12), 2, steps));
}
