// What would hang or go wrong on a device that ran one thread after another.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <atomic>
#include <cfenv>

namespace gpu = kernelc;

[[kernel]] void leave_early(std::span<unsigned> votes) {
  if (gpu::thread_idx().x % 3 == 0)
    return;
  gpu::sync_threads();
  votes[gpu::thread_idx().x] = gpu::ballot(true);
}

[[kernel]] void meet_across_blocks(std::span<int> arrived) {
  if (gpu::thread_idx().x == 0) {
    const std::atomic_ref count(arrived[0]);
    ++count;
    while (count.load() < static_cast<int>(gpu::grid_dim().x)) {
    }
  }
  gpu::sync_threads();
}

[[kernel]] void wait_in_two_places(std::span<int> values) {
  if (gpu::lane_id() < 16)
    gpu::sync_threads();
  else
    values[0] = gpu::shuffle(values[1], 0);
}

[[kernel]] void shuffle_in_runs(int& value, unsigned width) {
  value = gpu::shuffle(value, 0, gpu::all_lanes, width);
}

/// The first thread takes a lock and waits for the last, while the others wait for the lock.
[[kernel]] void hold_a_lock(int& lock, int& flag, int& count) {
  if (gpu::thread_idx().x + 1 == gpu::block_dim().x)
    gpu::atomic_exchange(flag, 1);
  while (gpu::atomic_cas(lock, 0, 1) != 0) {
  }
  while (std::atomic_ref(flag).load() == 0) {
  }
  gpu::atomic_add(count, 1);
  gpu::atomic_exchange(lock, 0);
}

[[kernel]] void divide(float& value, float divisor) { value /= divisor; }

int main() {
  if (gpu::current_device().kind() == gpu::device_kind::cpu) {
    std::vector<int> values{1, 2};
    CHECK_THROWS(gpu::kernel_error, "thread (16, 0, 0): deadlock",
                 gpu::launch(wait_in_two_places, {.block = 32}, values));
    CHECK_EQ(values[0], 1);
    for (const unsigned width : {0, 24, 64})
      CHECK_THROWS(gpu::kernel_error, "the width of a shuffle must be 1, 2, 4, 8, 16 or 32",
                   gpu::launch(shuffle_in_runs, {.block = 40}, values[0], width));
  }

  std::vector<unsigned> votes(40);
  gpu::launch(leave_early, {.block = 40}, votes);
  CHECK_EQ(votes[1], 0xb6db6db6);
  CHECK_EQ(votes[32], 0x6d);

  const int blocks = gpu::current_device().kind() == gpu::device_kind::cpu
                         ? gpu::current_device().properties().multiprocessors + 4
                         : 8;
  std::vector<int> arrived(1);
  gpu::launch(meet_across_blocks, {.grid = blocks, .block = 2}, arrived);
  CHECK_EQ(arrived[0], blocks);

  int lock = 0;
  int flag = 0;
  int count = 0;
  gpu::launch(hold_a_lock, {.block = 33}, lock, flag, count);
  CHECK_EQ(count, 33);

  float third = 1;
  std::fesetround(FE_DOWNWARD);
  gpu::launch(divide, {}, third, 3.F);
  std::fesetround(FE_TONEAREST);
  CHECK_EQ(third, 1.F / 3);
}
