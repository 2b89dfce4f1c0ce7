// The device heap: many threads at once, reuse of freed blocks, alignment and exhaustion.
// RUN: %kernelc %s -o %t
// RUN: env KERNELC_HEAP=33554432 %run %t

#include "check.hpp"
#include "same_on_device.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <string>

namespace gpu = kernelc;
constexpr std::size_t megabyte = 1 << 20;

/// In all, far more than the heap holds. Two threads with one block would spoil each other's pattern.
void freed_blocks_are_reused() {
  check_same("churn", 100'000, [](std::size_t i) {
    std::size_t sum = 0;
    for (std::size_t round = 0; round < 12; ++round) {
      const std::vector<std::size_t> a(1 + (i + round) % 6, i), b(1 + i % 3, round);
      const volatile std::size_t *x = a.data(), *y = b.data();
      sum += x[a.size() - 1] * x[0] + y[b.size() - 1];
    }
    return sum;
  });
}

void a_large_block_serves_small_requests() {
  check_same("split", 1, [](std::size_t) {
    char* volatile whole = new char[30 * megabyte];
    delete[] whole;
    std::vector<std::unique_ptr<int[]>> parts(200);
    for (int i = 0; i < 200; ++i)
      parts[i].reset(new int[25'000]), parts[i][0] = parts[i][24'999] = i;
    int intact = 0;
    for (int i = 0; i < 200; ++i)
      intact += parts[i][0] == i && parts[i][24'999] == i;
    return intact;
  });
}

void blocks_are_aligned() {
  struct alignas(256) page {
    int first = 1;
  };
  check_same("alignment", 1000, [](std::size_t i) {
    const auto aligned = std::make_unique<page[]>(1 + i % 3);
    auto* bytes = static_cast<char*>(std::calloc(i + 1, 1));
    bytes[0] = 5;
    bytes = static_cast<char*>(std::realloc(bytes, 3 * i + 40));
    const void* volatile addresses[] = {aligned.get(), bytes};
    const std::size_t result =
        std::uintptr_t(addresses[0]) % 256 + std::uintptr_t(addresses[1]) % 16 + bytes[0] + bytes[i];
    std::free(bytes);
    return result;
  });
}

void arguments_grow_and_shrink() {
  std::vector<std::vector<int>> rows(100'000, {1, 2});
  std::vector<std::string> names(rows.size(), std::string(20, 'o'));
  const auto change = [](std::vector<int>& row, std::string& name, std::size_t i) {
    for (std::size_t k = 0; k < i % 5; ++k)
      row.push_back(static_cast<int>(i));
    if (i % 7 == 0)
      row = std::vector<int>();
    name = std::string(i % 40, 'n');
  };
  auto expected_rows = rows;
  auto expected_names = names;
  for (std::size_t i = 0; i < rows.size(); ++i)
    change(expected_rows[i], expected_names[i], i);
  gpu::parallel_for(rows.size(), [&](std::size_t i) { change(rows[i], names[i], i); });
  CHECK(rows == expected_rows && names == expected_names);
}

void exhaustion_is_reported_and_forgotten() {
  std::vector<std::vector<char>> rows(64);
  const auto fill = [&](std::size_t count) {
    gpu::parallel_for(count, [&](std::size_t i) { rows[i].reserve(megabyte), rows[i].push_back('x'); });
  };
  CHECK_THROWS(gpu::kernel_error, "KERNELC_HEAP", fill(64));
  CHECK(std::ranges::all_of(rows, &std::vector<char>::empty));
  fill(24);
  CHECK_EQ(rows[23].size(), 1);

  bool is_null = false;
  gpu::parallel_for(1, [&](std::size_t) {
    char* volatile huge = new (std::nothrow) char[64 * megabyte];
    is_null = huge == nullptr;
    rows[63].assign(100, 'y');
  });
  CHECK(is_null && rows[63].size() == 100);
}

int main() {
  freed_blocks_are_reused();
  a_large_block_serves_small_requests();
  blocks_are_aligned();
  arguments_grow_and_shrink();
  exhaustion_is_reported_and_forgotten();
}
