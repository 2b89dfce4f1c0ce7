// The barrier of a whole grid: with threads and blocks that end early or fail, on streams and in graphs.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
// RUN: %kernelc -g %s -o %t.debug
// RUN: %cpu %t.debug
#include "check.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/occupancy.hpp>

#include <cassert>
#include <numeric>
#include <vector>

namespace gpu = kernelc;

constexpr int rounds = 5;

[[gnu::noinline]] void meet() { gpu::sync_grid(); }

/// Each round moves every value to the thread one block and one place further on.
[[kernel]] void rotate(std::span<int> values) {
  const std::size_t i = gpu::global_id();
  for (int round = 0; round < rounds; ++round) {
    const int value = values[i];
    gpu::sync_grid();
    values[(i + gpu::block_dim().x + 1) % values.size()] = value;
    meet();
  }
}

std::vector<int> numbers(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void check_rotated(const std::vector<int>& values, std::size_t block, std::size_t launches) {
  for (std::size_t i = 0; i < values.size(); ++i)
    CHECK_EQ(values[(i + launches * rounds * (block + 1)) % values.size()], i);
}

/// In each round, all that still run count themselves, and read the total. Whole blocks return early, and so do
/// the first threads of others, and parts of warps.
constexpr int rounds_of(unsigned block, unsigned thread) {
  return block % 4 == 3 ? block % 3 : (thread + block) % 7;
}

[[kernel]] void dwindle(std::vector<int>& counted, const std::vector<int>& expected, unsigned failing_block) {
  const unsigned block = gpu::block_idx().x + gpu::grid_dim().x * gpu::block_idx().y;
  const unsigned thread = gpu::thread_idx().x + gpu::block_dim().x * gpu::thread_idx().y;
  assert(block != failing_block);
  for (int round = 0; round < rounds_of(block, thread); ++round) {
    gpu::atomic_add(counted[round], 1);
    gpu::sync_threads();
    gpu::sync_grid();
    assert(failing_block != ~0U || counted[round] == expected[round]);
  }
}

void check_dwindling(unsigned failing_block) {
  std::vector<int> counted(7), expected(7);
  for (unsigned block = 0; block < 12; ++block)
    for (unsigned thread = 0; thread < 40; ++thread)
      for (int round = 0; round < rounds_of(block, thread); ++round)
        ++expected[round];
  gpu::launch(dwindle, gpu::config{{4, 3}, {8, 5}}, counted, expected, failing_block);
  CHECK(counted == expected);
}

/// Only the first thread can end the loop.
[[kernel]] void count_down(int& left, int failing_at) {
  while (left != 0) {
    gpu::sync_grid();
    if (gpu::global_id() == 0) {
      assert(left != failing_at);
      --left;
    }
    gpu::sync_grid();
  }
}

int main() {
  const int most = gpu::max_resident_blocks(rotate, 16);
  for (const int blocks : {1, 3, most}) {
    std::vector<int> values = numbers(blocks * 16UL);
    gpu::launch(rotate, gpu::config{blocks, 16}, values);
    check_rotated(values, 16, 1);
  }
  std::vector<int> too_many(16UL * (most + 1));
  CHECK_THROWS(gpu::launch_error, "blocks must run at once",
               gpu::launch(rotate, gpu::config{most + 1, 16}, too_many));

  check_dwindling(~0U);
  CHECK_THROWS(gpu::kernel_error, "block != failing_block", check_dwindling(5));
  check_dwindling(~0U);

  int left = 4;
  CHECK_THROWS(gpu::kernel_error, "left != failing_at", gpu::launch(count_down, gpu::config{3, 40}, left, 2));
  gpu::launch(count_down, gpu::config{3, 40}, left, -1);
  CHECK_EQ(left, 0);

  // Grids that run at the same time have a barrier each.
  const gpu::config small{6, 64};
  gpu::buffer<int> first(numbers(6 * 64UL)), second(numbers(6 * 64UL));
  gpu::stream one, other;
  for (int launch = 0; launch < 4; ++launch) {
    gpu::launch_async(one, rotate, small, first);
    gpu::launch_async(other, rotate, small, second);
  }
  const gpu::graph first_again([&] { gpu::launch_async(gpu::current_stream(), rotate, small, first); });
  const gpu::graph second_again([&] { gpu::launch_async(gpu::current_stream(), rotate, small, second); });
  for (int launch = 0; launch < 4; ++launch) {
    first_again.run_async(one);
    second_again.run_async(other);
  }
  one.synchronize();
  other.synchronize();
  check_rotated(first.to_vector(), 64, 8);
  check_rotated(second.to_vector(), 64, 8);
}
