// A launch that repeats an earlier one skips the walk, and must still see all that has changed.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <vector>

namespace gpu = kernelc;

namespace {

struct step {
  char sign;
  int amount;
};

// With `from` and `to` the same, the tuned entry would keep the first value that it loads.
[[kernel]] void add_twice(const int* from, int* to, step by, const int& factor,
                          const std::vector<int>& sized) {
  *to = *from + by.sign * by.amount * factor;
  *to += *from + static_cast<int>(sized.size());
}

} // namespace

int main() {
  gpu::buffer<int> a(std::vector{1}), b(std::vector{2});
  int expected[] = {1, 2};
  int factor = 0;
  std::vector<int> sized;
  sized.reserve(100);
  const gpu::stream queue;
  for (int i = 0; i < 16; ++i) {
    const int from = i / 2 % 2, to = i / 4 % 2;
    const step by{static_cast<char>(i % 3 - 1), i};
    factor += 2;
    sized.resize(i / 7);
    gpu::launch_async(queue, add_twice, {}, from == 0 ? a : b, to == 0 ? a : b, by, factor, sized);
    expected[to] = expected[from] + by.sign * by.amount * factor;
    expected[to] += expected[from] + i / 7;
  }
  queue.synchronize();
  CHECK(a.to_vector()[0] == expected[0] && b.to_vector()[0] == expected[1]);

  int* dangling = b.data();
  gpu::launch_async(queue, add_twice, {}, a, dangling, {}, factor, sized);
  b = {};
  CHECK_THROWS(gpu::marshal_error, "to points to",
               gpu::launch_async(queue, add_twice, {}, a, dangling, {}, factor, sized));
}
