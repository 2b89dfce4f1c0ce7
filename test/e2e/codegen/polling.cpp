// A thread may wait for a later one, in its own block or in another, however it polls.
// RUN: %kernelc %s -o %t
// RUN: %run timeout 60 %t
// RUN: %kernelc -O0 -g %s -o %t.debug
// RUN: %cpu timeout 60 %t.debug
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <vector>
namespace gpu = kernelc;

struct state {
  std::atomic<int> flag = 0;
  volatile int volatile_flag = 0;
  int plain_flag = 0;
  int work = 0;
  int finished = 0;
};

/// The first thread of the grid waits, and the last one lets it go on.
template <class Wait>
[[kernel]] void wait_for_last(state& shared, Wait wait) {
  if (gpu::global_id() == 0)
    wait(shared);
  if (gpu::global_id() == gpu::global_size() - 1) {
    shared.plain_flag = 1;
    shared.volatile_flag = 1;
    shared.flag.fetch_or(1);
  }
  gpu::atomic_add(shared.finished, 1);
}

template <class Wait>
void check_wait(Wait wait) {
  for (const unsigned blocks : {1, 3}) {
    state shared;
    gpu::launch(wait_for_last<Wait>, {.grid = blocks, .block = 70}, shared, wait);
    CHECK_EQ(shared.finished, blocks * 70);
  }
}

[[gnu::noinline]] bool is_set(state& shared) { return shared.flag.load() != 0; }
[[gnu::noinline]] bool is_clear(state& shared) { return !is_set(shared); }

/// The optimiser makes a loop of it. In a debug build it stays a recursion, so it cannot wait for long.
void wait_by_recursion(state& shared) {
  if (!is_set(shared))
    wait_by_recursion(shared);
}

void wait_with_two_entries(state& shared) {
  if (shared.work != 0)
    goto second;
first:
  if (shared.flag.load() != 0)
    return;
  shared.work = 1;
second:
  if (shared.volatile_flag != 0)
    return;
  shared.work = 2;
  goto first;
}

[[kernel]] void hand_over(std::vector<int>& queue, std::atomic<int>& tail, std::vector<int>& out) {
  const int count = static_cast<int>(queue.size());
  if (gpu::thread_idx().x == 0) {
    for (int got = 0; got < count;) {
      if (tail.load() > got) {
        out[got] = queue[got];
        ++got;
      }
    }
  }
  if (gpu::thread_idx().x == 32) {
    for (int i = 0; i < count; ++i) {
      queue[i] = i;
      tail.store(i + 1);
    }
  }
}

/// Threads take their turns from the last to the first, in a block of three dimensions.
[[kernel]] void count_down(int& turn, std::vector<int>& order) {
  const gpu::dim3 thread = gpu::thread_idx();
  const int rank = static_cast<int>(thread.x + 5 * (thread.y + 3 * thread.z));
  if (rank < 7)
    return;
  while (gpu::atomic_cas(turn, rank, -1) != rank) {
  }
  order[44 - rank] = rank;
  gpu::atomic_exchange(turn, rank - 1);
}

int main() {
  check_wait([](state& s) {
    while (s.flag.load() == 0)
      s.work = s.work % 7 + 1;
  });
  check_wait([](state& s) {
    while (s.volatile_flag == 0)
      gpu::atomic_xor(s.work, 1);
  });
  check_wait([](state& s) {
    while (s.flag.exchange(0) == 0) {
    }
  });
  check_wait([](state& s) {
    for (int expected = 1; !s.flag.compare_exchange_strong(expected, 2);)
      expected = 1;
  });
  check_wait([](state& s) {
    while (s.flag.fetch_add(2) % 2 == 0) {
    }
  });
  check_wait([](state& s) {
    while (is_clear(s))
      s.work ^= 1;
  });
  check_wait([](state& s) { s.flag.wait(0); });
  check_wait([](state& s) {
    while (s.plain_flag == 0)
      gpu::fence_device();
  });
  check_wait([](state& s) { wait_with_two_entries(s); });

  state shared;
  auto recurse = [](state& s) { wait_by_recursion(s); };
  gpu::launch(wait_for_last<decltype(recurse)>, {.grid = 1, .block = 70}, shared, recurse);
  CHECK_EQ(shared.finished, 70);

  std::vector<int> queue(100);
  std::vector<int> out(100);
  std::atomic<int> tail = 0;
  gpu::launch(hand_over, {.grid = 1, .block = 64}, queue, tail, out);
  CHECK_EQ(out[99], 99);

  int turn = 44;
  std::vector<int> order(38);
  gpu::launch(count_down, {.grid = 1, .block = {5, 3, 3}}, turn, order);
  for (int i = 0; i < 38; ++i)
    CHECK_EQ(order[i], 44 - i);
}
