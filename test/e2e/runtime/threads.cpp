// Eight threads launch at once, on streams of their own and on a shared one, and only some of them fail.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <stdexcept>
#include <thread>

namespace gpu = kernelc;

[[kernel]] void sum_blocks(const std::vector<int>& values, std::span<int> sums) {
  [[shared]] int of_warps[2];
  int sum = values[gpu::global_id()];
  if (sum < 0)
    throw std::domain_error("negative");
  for (unsigned distance = 16; distance != 0; distance /= 2)
    sum += gpu::shuffle_down(sum, distance);
  if (gpu::lane_id() == 0)
    of_warps[gpu::thread_idx().x / 32] = sum;
  gpu::sync_threads();
  if (gpu::thread_idx().x == 0)
    sums[gpu::block_idx().x] = of_warps[0] + of_warps[1];
}

[[kernel]] void increment(std::span<int> values) { ++values.data()[gpu::global_id()]; }

void work(int number, const gpu::stream& shared) {
  const gpu::stream_scope scope(number % 2 == 0 ? shared : gpu::current_stream());
  const gpu::stream own;
  for (int round = 0; round < 10; ++round) {
    std::vector<int> values(128, number);
    std::vector<int> sums(2);
    if (number < 2 && round % 2 == 0) {
      values[70] = -1;
      CHECK_THROWS(gpu::kernel_error, "negative", gpu::launch(sum_blocks, gpu::cover(128, 64), values, sums));
      continue;
    }
    gpu::launch(sum_blocks, gpu::cover(128, 64), values, sums);
    CHECK(sums == std::vector<int>(2, 64 * number));

    gpu::buffer<int> counts(values);
    gpu::buffer<int> dropped(values);
    const gpu::graph again([&] { gpu::launch(increment, gpu::cover(128, 32), counts); });
    gpu::launch_async(own, increment, gpu::cover(128, 32), counts);
    gpu::launch_async(own, increment, gpu::cover(128, 32), dropped);
    dropped = {};
    again.run(own);
    CHECK(counts.to_vector() == std::vector<int>(128, number + 2));
  }
}

int main() {
  const gpu::stream shared;
  std::vector<std::jthread> threads;
  for (int number = 0; number < 8; ++number)
    threads.emplace_back(work, number, shared);
}
