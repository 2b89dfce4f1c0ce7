// Sizes, offsets and indices past 2^32, on the device and across the bus. Needs 10 GB on each side.
// REQUIRES: gpu
// RUN: %kernelc -O2 %s -o %t
// RUN: %gpu %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace gpu = kernelc;

constexpr std::size_t count = (std::size_t{1} << 32) + 12'345;

// 2^32 is no multiple of 251, so an index that wraps gives another byte.
constexpr std::uint8_t pattern(std::size_t i) { return i % 251; }

[[kernel]] void add_pattern(std::span<std::uint8_t> bytes) {
  if (const std::size_t i = gpu::global_id(); i < bytes.size())
    bytes[i] += pattern(i);
}

int main() {
  if (gpu::current_device().memory().free < 3 * count) {
    std::puts("skipped: this GPU has too little free memory");
    return 0;
  }
  auto bytes = gpu::buffer<std::uint8_t>::zeros(count);
  gpu::launch(add_pattern, gpu::cover(count), bytes);
  const auto is_right = [&](std::size_t i) -> std::size_t { return bytes[i] == pattern(i); };
  CHECK_EQ(gpu::transform_reduce(count, std::size_t{0}, std::plus<>(), is_right), count);
  CHECK_EQ(bytes.slice(count - 1, 1).to_vector()[0], pattern(count - 1));

  std::vector<std::uint8_t> host = bytes.to_vector();
  gpu::parallel_for(count, [&](std::size_t i) { host[i] += 1; });
  for (std::size_t back = 0; back < count; back += 4099)
    CHECK_EQ(host[count - 1 - back], pattern(count - 1 - back) + 1);
}
