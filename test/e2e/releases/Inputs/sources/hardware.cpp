// A program of its own, with what units and modules hold since their version 2. It calls callee.cpp, so that a
// later device link has to read all of it.
#include "check.hpp"
#include "stored.hpp"

#include <kernelc/algorithm.hpp>
#include <kernelc/tiles.hpp>

#include <algorithm>
#include <functional>

namespace gpu = kernelc;
using gpu::half, gpu::matrix_view;

[[kernel]] void scaled_square(matrix_view<const half> a, matrix_view<int> out) {
  gpu::tile<float, 64, 16> sum;
  gpu::for_each_tile(gpu::across<64, 16>(a, 0), gpu::down<16, 16>(a, 0),
                     [&](const auto& left, const auto& right) { sum.add_product(left, right); });
  sum.store(out, 0, 0, [](float x, int, int) { return scaled(static_cast<int>(x)); });
}

[[kernel]] void count_odd_lanes(const std::function<int(int)>& finish, int& count, std::span<int> out) {
  const int odd = __builtin_popcount(gpu::ballot(gpu::thread_idx().x % 2 != 0));
  if (gpu::thread_idx().x == 0)
    gpu::atomic_add(count, odd);
  gpu::sync_grid();
  out[gpu::global_id()] = finish(count);
}

int main() {
  const std::vector<half> twos(std::size_t{16} * 16, 2);
  std::vector<int> numbers(twos.size());
  gpu::launch(scaled_square, {1, 128}, matrix_view(twos, 16, 16), matrix_view(numbers, 16, 16));
  CHECK(numbers == std::vector(numbers.size(), scaled(64)));

  int count = 0;
  numbers.resize(64);
  const std::function<int(int)> negate = [](int value) { return -value; };
  gpu::launch(count_odd_lanes, {2, 32}, negate, count, numbers);
  CHECK(numbers == std::vector(64, -32));

  numbers = {3, 1, 2};
  std::sort(gpu::par, numbers.begin(), numbers.end());
  CHECK(numbers == std::vector({1, 2, 3}));
}
