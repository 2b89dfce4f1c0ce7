// After a warm-up, 100,000 launches of every kind take no more host or device memory.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/detail/specialization.hpp>
#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <malloc.h>

#include <string>
#include <vector>

namespace gpu = kernelc;

[[kernel]] void add(std::span<int> total, int amount) { total[0] += amount; }

[[kernel]] void measure(const std::vector<std::string>& words, std::vector<int>& lengths) {
  lengths[gpu::global_id()] = static_cast<int>(words[gpu::global_id()].size());
}

void launch_many(int launches) {
  auto total = gpu::buffer<int>::zeros(1);
  int expected = 0;
  for (int round = 0; round < launches / 4; ++round) {
    const std::vector<std::string> words(1 + round % 8, std::string(round % 50, 'x'));
    std::vector<int> lengths(words.size());
    gpu::launch(measure, {.block = words.size()}, words, lengths);
    CHECK_EQ(lengths.back(), round % 50);
    gpu::buffer<int> temporary(1 + round % 300);
    gpu::launch_async(gpu::current_stream(), add, {}, temporary, 1);
    gpu::launch_async(gpu::current_stream(), add, {}, total, round);
    gpu::launch_async(gpu::current_stream(), add, {}, total, 1);
    expected += round + 1;
  }
  CHECK_EQ(total.to_vector()[0], expected);
  gpu::detail::wait_for_specialization(); // The driver's compiler allocates while it runs.
}

std::size_t host_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

int main() {
  launch_many(8'000);
  const std::size_t host = host_bytes();
  const gpu::memory_info before = gpu::current_device().memory();
  launch_many(100'000);
  const gpu::memory_info after = gpu::current_device().memory();
  std::printf("host: %zu to %zu bytes; device: %zu to %zu\n", host, host_bytes(), before.used + before.cached,
              after.used + after.cached);
  // The smallest allocation, leaked by one of the four launches, would add 800 KB.
  CHECK(host_bytes() < host + 512 * 1024);
  CHECK_EQ(after.used, before.used);
  CHECK(after.cached <= before.cached + 512 * 1024);
}
