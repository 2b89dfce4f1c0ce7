// std::atomic and std::atomic_ref keep their meaning, orderings included.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <vector>

namespace gpu = kernelc;

struct totals {
  std::atomic<long> count = 0;
  std::atomic<unsigned char> small = 0;
  std::atomic<short> medium = 0;
  std::atomic<double> half = 0;
  float quarter = 0;
  std::atomic_flag lock;
  int guarded = 0;
};

[[kernel]] void tally(totals& t) {
  ++t.count;
  t.small.fetch_add(3, std::memory_order_relaxed);
  t.medium -= 2;
  t.half.fetch_add(0.5, std::memory_order_acq_rel);
  std::atomic_ref(t.quarter) += 0.25F;
  if (gpu::thread_idx().x % 16 == 0) {
    while (t.lock.test_and_set(std::memory_order_acquire)) {
    }
    ++t.guarded;
    t.lock.clear(std::memory_order_release);
  }
}

/// Each thread waits for the one above it, so none can simply run to its end in turn.
[[kernel]] void relay(std::vector<int>& values, std::vector<int>& ready) {
  const std::size_t i = gpu::global_id();
  if (i + 1 < values.size()) {
    while (std::atomic_ref(ready[i + 1]).load(std::memory_order_acquire) == 0) {
    }
    values[i] = values[i + 1] + 1;
  }
  std::atomic_ref(ready[i]).store(1, std::memory_order_release);
}

[[kernel]] void take_turns(std::atomic<int>& turn, std::atomic<long>& wide, std::vector<int>& order) {
  const int mine = static_cast<int>(order.size() - 1 - gpu::global_id());
  for (int seen = turn; seen != mine; seen = turn)
    turn.wait(seen);
  if (mine == 1)
    wide.wait(0);
  order[gpu::global_id()] = static_cast<int>(wide++);
  ++turn;
  turn.notify_all();
}

int main() {
  totals t;
  gpu::launch(tally, gpu::cover(1000, 100), t);
  CHECK(t.count == 1000 && t.small == 3000 % 256 && t.medium == -2000 && t.half == 500 && t.quarter == 250);
  CHECK_EQ(t.guarded, 70);

  std::vector<int> values(96), ready(96);
  gpu::launch(relay, gpu::cover(96, 96), values, ready);
  CHECK_EQ(values[0], 95);

  std::atomic<int> turn = 0;
  std::atomic<long> wide = 0;
  std::vector<int> order(4);
  gpu::launch(take_turns, gpu::cover(4, 4), turn, wide, order);
  CHECK(order == std::vector{3, 2, 1, 0});
}
