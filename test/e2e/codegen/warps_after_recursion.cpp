// Lanes that recurse to different depths work together afterwards. Extract/StackChecks.cpp says why that is at risk.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <vector>

namespace gpu = kernelc;

// NOLINTNEXTLINE(misc-no-recursion)
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

[[kernel]] void scan_fibonacci(std::span<int> sums) {
  const unsigned lane = gpu::thread_idx().x % gpu::warp_size;
  int sum = fibonacci(static_cast<int>(lane % 8));
  for (unsigned distance = 1; distance < gpu::warp_size; distance *= 2)
    if (const int earlier = gpu::shuffle_up(sum, distance); lane >= distance)
      sum += earlier;
  sums[gpu::global_id()] = sum;
}

int main() {
  constexpr unsigned blocks = 64, threads = 64;
  std::vector<int> sums(std::size_t{blocks} * threads);
  gpu::launch(scan_fibonacci, {blocks, threads}, sums);
  int expected = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    expected = (i % gpu::warp_size == 0 ? 0 : expected) + fibonacci(static_cast<int>(i % 8));
    CHECK_EQ(sums[i], expected);
  }
}
