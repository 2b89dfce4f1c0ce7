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

[[kernel]] void add_to_each(int* values, int amount) { values[gpu::global_id()] += amount; }

/// From the third launch on, one in the same shape skips even the check of that.
void shapes_and_values_may_change() {
  auto values = gpu::buffer<int>::zeros(4);
  const gpu::stream queue;
  for (const gpu::config shape : {gpu::config{1, 1}, {1, 2}, {2, 2}})
    for (int amount = 1; amount <= 4; ++amount)
      gpu::launch_async(queue, add_to_each, shape, values, amount);
  CHECK_THROWS(gpu::launch_error, "dynamic",
               gpu::launch_async(queue, add_to_each, {2, 2, 1 << 20}, values, 1));
  queue.synchronize();
  CHECK(values.to_vector() == std::vector{30, 20, 10, 10});
}

} // namespace

int main() {
  shapes_and_values_may_change();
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
