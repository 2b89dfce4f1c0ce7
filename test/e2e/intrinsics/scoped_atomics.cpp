// Atomics with each scope, and on 16-bit floats.
// RUN: %kernelc -O1 --gpu-arch=sm_75,sm_90 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>

namespace gpu = kernelc;
using gpu::atomic_scope;

constexpr int threads = 96;

template <class T>
struct totals {
  T sum = 0, least = 50, most = 0, swapped = 1, sum_of_olds = 0, winner = 0;
  int winners = 0;

  [[gnu::always_inline]] void update(int thread, atomic_scope scope) {
    gpu::atomic_add(sum, 2, scope);
    gpu::atomic_min(least, thread + 3, scope);
    gpu::atomic_max(most, thread, scope);
    gpu::atomic_add(sum_of_olds, gpu::atomic_exchange(swapped, 2, scope), scope);
    if (gpu::atomic_cas(winner, 0, thread + 1, scope) == 0)
      gpu::atomic_add(winners, 1, scope);
  }

  void check() const {
    CHECK(sum == 2 * threads && least == 3 && most == threads - 1);
    CHECK(swapped == 2 && sum_of_olds == 2 * threads - 1 && winners == 1 && winner >= 1);
  }
};

struct all_totals {
  totals<int> ints;
  totals<unsigned long> longs;
  totals<float> floats;
  totals<double> doubles;
  totals<gpu::half> halves;
  totals<gpu::bfloat16> bfloats;
  unsigned any = 0, all = ~0U;
  long parity = 0;

  [[gnu::always_inline]] void update(int thread, atomic_scope scope) {
    ints.update(thread, scope), longs.update(thread, scope);
    floats.update(thread, scope), doubles.update(thread, scope);
    halves.update(thread, scope), bfloats.update(thread, scope);
    gpu::atomic_or(any, 1U << thread % 8, scope);
    gpu::atomic_and(all, ~(1U << thread % 8), scope);
    gpu::atomic_xor(parity, thread + 1L, scope);
  }

  void check() const {
    ints.check(), longs.check(), floats.check(), doubles.check(), halves.check(), bfloats.check();
    CHECK(any == 0xff && all == ~0xffU && parity == threads);
  }
};

template <atomic_scope Scope>
[[kernel]] void with_scope(all_totals& out) {
  out.update(static_cast<int>(gpu::global_id()), Scope);
}

[[kernel]] void in_shared_memory(all_totals& out, atomic_scope scope) {
  [[shared]] alignas(all_totals) char bytes[sizeof(all_totals)];
  if (gpu::thread_idx().x == 0)
    new (bytes) all_totals;
  gpu::sync_threads();
  reinterpret_cast<all_totals*>(bytes)->update(static_cast<int>(gpu::global_id()), scope);
  gpu::sync_threads();
  if (gpu::thread_idx().x == 0)
    out = *reinterpret_cast<all_totals*>(bytes);
}

[[kernel]] void add_one(gpu::half& x, gpu::bfloat16& y) {
  gpu::atomic_add(x, 1);
  gpu::atomic_add(y, 1);
}

void test_signaling_nans() {
  auto x = gpu::half::from_bits(0x7c01);
  auto y = gpu::bfloat16::from_bits(0x7f81);
  gpu::launch(add_one, gpu::config{1, 1}, x, y);
  CHECK(x != x && y != y);
  y = gpu::bfloat16::from_bits(0x7f81);
  gpu::atomic_add(y, 1);
  CHECK(y != y);
}

int main() {
  test_signaling_nans();
  all_totals results[5];
  gpu::launch(with_scope<atomic_scope::block>, gpu::config{1, threads}, results[0]);
  gpu::launch(with_scope<atomic_scope::device>, gpu::config{3, threads / 3}, results[1]);
  gpu::launch(with_scope<atomic_scope::system>, gpu::config{3, threads / 3}, results[2]);
  gpu::launch(in_shared_memory, gpu::config{1, threads}, results[3], atomic_scope::block);
  for (int thread = 0; thread < threads; ++thread)
    results[4].update(thread, atomic_scope::system);
  for (const all_totals& result : results)
    result.check();
}
