// A mirrored array copies only when the side that is asked for is stale.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <kernelc/mirrored.hpp>

#include <algorithm>
#include <cassert>

namespace gpu = kernelc;

[[kernel]] void add(std::span<const int> x, std::span<int> y) {
  assert(x[0] >= 0);
  y[gpu::global_id()] += x[gpu::global_id()];
}

int main() {
  constexpr std::size_t count = 1 << 16, bytes = count * sizeof(int);
  gpu::mirrored<int> x(std::vector<int>(count, 2)), y(count);
  const auto step = [&] {
    gpu::launch_async(gpu::current_stream(), add, gpu::cover(count), x.device_read(), y.device_update());
  };
  // Counted in whole arrays, which leaves out the launches' own few bytes.
  const auto copies = [] {
    return std::pair<int, int>(gpu::stats().bytes_to_device / bytes, gpu::stats().bytes_from_device / bytes);
  };

  CHECK(x.is_host_dirty() && !x.is_device_dirty());
  step();
  step();
  CHECK(copies() == std::pair(2, 0));
  CHECK(!x.is_host_dirty() && !x.is_device_dirty() && y.is_device_dirty());
  CHECK_EQ(x.host_read().back(), 2);
  CHECK_EQ(y.host_read().back(), 4);
  CHECK_EQ(y.host_read().front(), 4);
  CHECK(copies() == std::pair(2, 1));

  step();
  y.host_update()[0] += 100;
  step();
  CHECK_EQ(y.host_read()[0], 108);
  CHECK(copies() == std::pair(3, 3));

  step();
  std::ranges::fill(y.host_overwrite(), 7);
  CHECK_EQ(y.host_read()[5], 7);
  gpu::mem_set(y.device_overwrite().data(), 0, bytes);
  CHECK(copies() == std::pair(3, 3));
  gpu::mirrored<int> moved = std::move(y);
  CHECK_EQ(moved.host_read()[5], 0);
  y = std::move(moved);

  x.host_update()[0] = -1;
  step();
  CHECK_THROWS(gpu::kernel_error, "x[0] >= 0", y.host_read());

  gpu::mirrored<float> empty;
  CHECK(empty.device_update().empty() && empty.host_read().empty());
}
