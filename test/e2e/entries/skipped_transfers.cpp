// What only looks as if it could move a pointer must not cost a transfer, a wait or a refusal.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/resident.hpp>

#include <map>
#include <span>
#include <vector>

namespace gpu = kernelc;

constexpr gpu::config one_thread{.grid = 1, .block = 1};
constexpr std::size_t large = 100'000;

struct particle {
  long identity = 7;
  std::vector<int> history = std::vector<int>(large);
};

[[kernel]] void read_beside_a_vector(std::vector<particle>& all, std::span<long> out) {
  out[0] = all[gpu::global_id()].identity + static_cast<long>(all[gpu::global_id()].history.size());
}

[[gnu::noinline]] long sum_of(const int* values, std::size_t count) {
  return count == 1 ? values[0] : sum_of(values, count / 2) + sum_of(values + count / 2, count - count / 2);
}
[[kernel]] void read_recursively(std::vector<int>& values, std::span<long> out) {
  out[0] = sum_of(values.data(), values.size());
}

[[kernel]] void look_up(std::map<int, long>& table, std::span<long> out) { out[0] = table.find(2)->second; }

struct world {
  float grid[16];
  std::vector<float> forces;
};
[[kernel]] void copy_grid(world& to, const world& from) {
  to.grid[gpu::global_id()] = from.grid[gpu::global_id()];
}

union cell {
  mutable int hits;
  float weight;
};

int main() {
  // `launch_async` refuses an argument that would have to come back.
  gpu::buffer<long> out(1);
  std::vector<particle> particles(2);
  const std::uint64_t sent = gpu::stats().bytes_to_device;
  gpu::launch_async(gpu::current_stream(), read_beside_a_vector, one_thread, particles, out);
  CHECK_EQ(out.to_vector()[0], large + 7);
  CHECK(gpu::stats().bytes_to_device - sent < large);

  std::vector<int> ones(100, 1);
  gpu::launch_async(gpu::current_stream(), read_recursively, one_thread, ones, out);
  CHECK_EQ(out.to_vector()[0], 100);

  std::map<int, long> table = {{1, 10}, {2, 20}};
  gpu::launch_async(gpu::current_stream(), look_up, one_thread, table, out);
  CHECK_EQ(out.to_vector()[0], 20);

  // A graph refuses a kernel that may move storage between residents.
  gpu::resident<world> to(world{{}, {1}});
  const gpu::resident<world> from(world{{5}, {1}});
  gpu::graph step([&] { gpu::launch(copy_grid, {.grid = 1, .block = 16}, to, from); });
  step.run();
  CHECK_EQ(to.get().grid[0], 5);

  const std::vector<cell> cells(2);
  gpu::parallel_for(1, [&](std::size_t) { cells[1].hits = 4; });
  CHECK_EQ(cells[1].hits, 4);
}
