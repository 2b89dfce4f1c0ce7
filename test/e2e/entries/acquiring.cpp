// Two kernels pass messages. However the consumer waits, it must read each message anew.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <span>

namespace gpu = kernelc;

using waiter = void(unsigned&);

void wait_by_exchange(unsigned& flag) {
  while (std::atomic_ref(flag).exchange(0, std::memory_order_acquire) == 0) {
  }
}

void wait_by_swap(unsigned& flag) {
  for (unsigned expected = 1; !std::atomic_ref(flag).compare_exchange_weak(
           expected, 0, std::memory_order_acquire, std::memory_order_relaxed);)
    expected = 1;
}

void wait_by_clearing(unsigned& flag) {
  while (__atomic_fetch_and(&flag, 0, __ATOMIC_ACQ_REL) == 0) {
  }
}

[[gnu::noinline]] void wait_in_a_call(unsigned& flag) { wait_by_exchange(flag); }

void signal_to(unsigned& flag) { std::atomic_ref(flag).exchange(1, std::memory_order_release); }

template <waiter Wait>
[[kernel]] void consumer(std::span<unsigned> flags, std::span<const int> message, std::span<int> got,
                         int rounds) {
  for (int round = 0; round < rounds; ++round) {
    Wait(flags[0]);
    got[round] = message[0];
    signal_to(flags[1]);
  }
}

[[kernel]] void producer(std::span<unsigned> flags, std::span<int> message, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    message[0] = 100 + round;
    signal_to(flags[0]);
    wait_by_exchange(flags[1]);
  }
}

template <waiter Wait>
void check() {
  auto flags = gpu::buffer<unsigned>::zeros(2);
  auto message = gpu::buffer<int>::zeros(1);
  auto got = gpu::buffer<int>::zeros(4);
  const gpu::stream consuming({.blocking = false});
  const gpu::stream producing({.blocking = false});
  gpu::current_stream().synchronize();
  // Loading a kernel may wait for those that run, so the first pass only loads them.
  for (const int rounds : {0, 4}) {
    gpu::launch_async(consuming, consumer<Wait>, {.grid = 1, .block = 1}, flags, message, got, rounds);
    gpu::launch_async(producing, producer, {.grid = 1, .block = 1}, flags, message, rounds);
    consuming.synchronize();
    producing.synchronize();
  }
  CHECK_EQ(got.to_vector(), std::vector{100, 101, 102, 103});
}

int main() {
  check<wait_by_exchange>();
  check<wait_by_swap>();
  check<wait_by_clearing>();
  check<wait_in_a_call>();
}
