// A graph replays what it captured, keeps its buffers, and refuses what it cannot hold.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <optional>
#include <stdexcept>

namespace gpu = kernelc;
using ints = std::vector<int>;

[[kernel]] void scale_and_add(std::span<int> value, int factor, int amount) {
  value[0] = factor != 0 ? (value[0] * factor) + amount : throw std::invalid_argument("no factor");
}

[[kernel]] void add_sum(std::span<int> total, const ints& terms) {
  const ints copy = terms; // NOLINT(performance-unnecessary-copy-initialization): uses the heap.
  for (const int term : copy)
    total[0] += term;
}

int main() {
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
