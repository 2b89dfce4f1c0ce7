// A kernel waits for a later launch, while another kernel becomes due for a variant. Loading that must not hold
// the later launch up.
// RUN: %kernelc -O1 %s -o %t
// RUN: %gpu env KERNELC_CACHE=cache %t
#include "check.hpp"

#include <kernelc/detail/specialization.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/ptx.hpp>

#include <thread>

namespace gpu = kernelc;
using namespace std::chrono_literals;

std::uint64_t nanoseconds() {
  return gpu::on_gpu() ? gpu::inline_ptx<std::uint64_t>("mov.u64 %0, %%globaltimer;") : 0;
}

/// Gives up in the end, so that a deadlock is a failure and not a hang.
[[kernel]] void waits(const volatile int* flag, int* seen) {
  for (const std::uint64_t start = nanoseconds(); *flag == 0 && nanoseconds() - start < 20'000'000'000;) {
  }
  *seen = *flag;
}

[[kernel]] void sets(volatile int* flag, int value) { *flag = value; }

[[kernel]] void counts(int steps, unsigned* total) {
  for (int step = 0; step < steps; ++step)
    total[step] += 1;
}

int main() {
  const gpu::stream waiter({.blocking = false}), worker({.blocking = false});
  auto flag = gpu::buffer<int>::zeros(1), seen = gpu::buffer<int>::zeros(1);
  auto totals = gpu::buffer<unsigned>::zeros(9);
  // A kernel's first launch may wait for those that are running.
  gpu::launch(sets, {1, 1}, flag, 1);
  gpu::launch(waits, {1, 1}, flag, seen);
  gpu::launch(sets, {1, 1}, flag, 0);
  gpu::launch(counts, {1, 1}, 9, totals);
  gpu::detail::wait_for_specialization();

  gpu::launch_async(waiter, waits, {1, 1}, flag, seen);
  for (int launches = 1; launches < 50; ++launches) {
    gpu::launch_async(worker, counts, {1, 1}, 9, totals);
    std::this_thread::sleep_for(10ms);
  }
  gpu::launch_async(worker, sets, {1, 1}, flag, 2);
  worker.synchronize();
  waiter.synchronize();
  CHECK(seen.to_vector()[0] == 2);
  CHECK(totals.to_vector() == std::vector<unsigned>(9, 50));
}
