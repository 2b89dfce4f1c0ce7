// Streams and events.
// NOT SANITIZED: compute-sanitizer runs one kernel at a time.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <atomic>
#include <optional>
#include <stdexcept>

namespace gpu = kernelc;
using ints = std::vector<int>;

[[kernel]] void scale_and_add(std::span<int> values, int factor, int amount) {
  if (factor == 0)
    throw std::invalid_argument("no factor");
  values[gpu::global_id()] = values[gpu::global_id()] * factor + amount;
}

[[kernel]] void wait_for(int* flag, long tries) {
  while (std::atomic_ref(*flag).load() == 0 && --tries != 0) {
  }
}

/// Holds up a stream until it is opened, or for many seconds, so that a call that wrongly waits fails a check.
class gate {
public:
  explicit gate(const gpu::stream& held) {
    const bool is_gpu = held.device().kind() == gpu::device_kind::cuda;
    gpu::launch_async(held, wait_for, {}, flag_, is_gpu ? 30'000'000 : 2'000'000'000);
  }
  void open() { flag_.copy_from({1}); }

private:
  gpu::buffer<int> flag_ = gpu::buffer<int>::zeros(1);
};

void work_waits_for_events_forks_and_joins() {
  const gpu::stream first({.priority = 1, .blocking = false});
  const gpu::stream second;
  CHECK(!first.is_blocking() && second.is_blocking());
  CHECK_EQ(first.priority(), first.device().kind() == gpu::device_kind::cuda ? 1 : 0);
  gpu::buffer<int> value(ints{0});
  gpu::launch(scale_and_add, {}, value, 1, 0); // The driver may wait for the device when it loads code.
  gpu::event start;
  gpu::event stop({.blocking = true});
  gpu::event untimed({.timing = false});
  CHECK_THROWS(gpu::error, "not been recorded", gpu::elapsed_ms(start, stop));

  start.record(first);
  gate held(first);
  gpu::launch_async(first, scale_and_add, {}, value, 10, 1);
  untimed.record(first);
  second.wait(untimed);
  gpu::launch_async(second, scale_and_add, {}, value, 10, 2);
  const gpu::stream branch = second.fork();
  gpu::launch_async(branch, scale_and_add, {}, value, 10, 3);
  first.join(branch);
  gpu::launch_async(first, scale_and_add, {}, value, 10, 4);
  stop.record(first);
  CHECK(!untimed.is_done() && !branch.is_done());
  CHECK_EQ(value.to_vector()[0], 0);
  held.open();
  CHECK(gpu::elapsed_ms(start, stop) > 0);
  CHECK_EQ(value.to_vector()[0], 1234);
  CHECK_THROWS(gpu::error, "without timing", gpu::elapsed_ms(start, untimed));
}

void freed_memory_is_not_reused_under_a_kernel() {
  const gpu::stream busy;
  std::optional<gpu::buffer<int>> freed(ints(7, 1));
  gate held(busy);
  gpu::launch_async(busy, scale_and_add, {.block = 7}, *freed, 1, 5);
  freed.reset();
  const gpu::buffer<int> next(ints(7, 1));
  held.open();
  busy.synchronize();
  CHECK(next.to_vector() == ints(7, 1));
}

void failures_surface_once_on_their_own_stream() {
  const gpu::stream failing;
  const gpu::stream outer = gpu::current_stream();
  gpu::buffer<int> value(ints{1});
  gpu::launch_async(failing, scale_and_add, {}, value, 0, 0);
  outer.synchronize();
  CHECK_THROWS(gpu::kernel_error, "no factor", failing.synchronize());
  failing.synchronize();
  gpu::launch_async(failing, scale_and_add, {}, value, 0, 0);
  outer.join(failing);
  CHECK_THROWS(gpu::kernel_error, "no factor", outer.synchronize());
  gpu::launch_async(failing, scale_and_add, {}, value, 0, 0);
  CHECK_THROWS(gpu::kernel_error, "no factor", gpu::current_device().synchronize());
  {
    const gpu::stream_scope scope(failing);
    CHECK(gpu::current_stream() == failing && gpu::default_stream() == outer);
    gpu::launch_async(failing, scale_and_add, {}, value, 0, 0);
    CHECK_THROWS(gpu::kernel_error, "no factor", value.to_vector());
  }
  CHECK(gpu::current_stream() == outer);
}

int main() {
  work_waits_for_events_forks_and_joins();
  freed_memory_is_not_reused_under_a_kernel();
  failures_surface_once_on_their_own_stream();
}
