// When one thread fails, the rest of its warp goes on unharmed. This kernel allocates and has many calls, so
// the driver compiles it function by function, unless it has been compiled ahead.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
// RUN: %run env KERNELC_SPECIALIZE=0 %t
#include <check.hpp>
#include <kernelc/kernelc.hpp>

#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace gpu = kernelc;

[[gnu::noinline]] int through_heap(int value) { return *std::make_unique<volatile int>(value); }

template <int... Each>
int many_calls(int value, std::integer_sequence<int, Each...>) {
  return (through_heap(value + Each) + ...);
}

[[kernel]] void add_rounds(std::span<double> sums, int rounds, unsigned failing) {
  [[shared]] double table[3][64];
  const unsigned thread = gpu::thread_idx().x;
#pragma nounroll
  for (int round = 0; round < rounds; ++round) {
    table[round % 3][thread] = round;
    gpu::sync_threads();
    if (sums[thread] > 0) {
      if (thread == failing)
        throw std::runtime_error("as asked");
      sums[thread] += table[round % 3][thread ^ 1];
    }
  }
  sums[thread] += many_calls(rounds, std::make_integer_sequence<int, 50>());
}

int main() {
  std::vector<double> sums(64, 1);
  for (const unsigned failing : {0, 31, 63})
    CHECK_THROWS(gpu::kernel_error, "as asked", gpu::launch(add_rounds, {1, 64}, sums, 10, failing));
  gpu::launch(add_rounds, {1, 64}, sums, 10, 64U);
  CHECK(sums == std::vector<double>(64, 1 + 45 + 500 + 1225));
}
