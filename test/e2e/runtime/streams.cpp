// Streams, events and graphs.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/graph.hpp>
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

[[kernel]] void add_sum(std::span<int> total, const ints& terms) {
  const ints copy = terms; // NOLINT(performance-unnecessary-copy-initialization): uses the heap.
  for (const int term : copy)
    total[0] += term;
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

void graphs_replay_what_they_captured() {
  gpu::buffer<int> value(ints{1});
  gpu::buffer<int> input(ints{5});
  std::optional<gpu::buffer<int>> kept(ints{1000});
  const gpu::graph step([&] {
    gpu::launch(scale_and_add, {}, value, 2, 0);
    const gpu::stream branch = gpu::current_stream().fork();
    gpu::launch_async(branch, add_sum, {}, value, ints{10, 20});
    gpu::current_stream().join(branch);
    gpu::parallel_for(1, [&, &extra = *kept](std::size_t) { value[0] += input[0] + extra[0]; });
  });
  kept.reset();
  const gpu::buffer<int> would_reuse(ints{-1});
  CHECK_EQ(value.to_vector()[0], 1);
  const std::uint64_t launches = gpu::stats().launches;
  step.run();
  CHECK_EQ(gpu::stats().launches - launches, 3);
  CHECK_EQ(value.to_vector()[0], 1037);

  const gpu::stream other;
  step.set_input(input, ints{7}, other);
  step.run_async(other);
  step.run();
  CHECK_EQ(value.to_vector()[0], (1037 * 2 + 1037) * 2 + 1037);
  CHECK_THROWS(gpu::error, "size mismatch", step.set_input(input, ints(2)));
  ints host(1);
  CHECK_THROWS(gpu::error, "not a buffer that the graph uses", step.set_input(host, ints(1)));

  CHECK_THROWS(gpu::error, "cannot be captured", gpu::graph([&] { value.to_vector(); }));
  CHECK_THROWS(gpu::error, "cannot be captured", gpu::graph([&] { other.synchronize(); }));
  CHECK_THROWS(gpu::marshal_error, "graph", gpu::graph([&] { gpu::launch(scale_and_add, {}, host, 1, 1); }));
  const gpu::graph failing([&] { gpu::launch(scale_and_add, {}, value, 0, 0); });
  for (int round = 0; round < 2; ++round)
    CHECK_THROWS(gpu::kernel_error, "no factor", failing.run());
  gpu::graph([] {}).run();
}

int main() {
  work_waits_for_events_forks_and_joins();
  freed_memory_is_not_reused_under_a_kernel();
  failures_surface_once_on_their_own_stream();
  graphs_replay_what_they_captured();
}
