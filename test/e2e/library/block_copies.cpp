// memmove, memcpy and memset of any length, in both directions, between arguments and a thread's own memory.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <array>
#include <cstring>
#include <numeric>
#include <vector>

using row = std::array<long, 64>;

/// Hides where the pointer points.
[[gnu::noinline]] long* either(long* a, long* b, std::size_t i) { return i % 3 == 0 ? a : b; }

void shuffle_bytes(row& values, std::size_t i) {
  row own{};
  std::memset(own.data(), static_cast<int>(i), 2 * i);
  std::memmove(&values[4], either(own.data(), &values[i % 9], i), i);
  std::memmove(either(&values[i % 5], own.data(), i), &values[2], i);
  std::memcpy(&values[32], own.data(), 199 - i);
}

int main() {
  std::vector<row> rows(200);
  for (row& values : rows)
    std::iota(values.begin(), values.end(), 0x0102030405060708);
  std::vector<row> expected = rows;
  for (std::size_t i = 0; i < rows.size(); ++i)
    shuffle_bytes(expected[i], i);
  kernelc::parallel_for(rows.size(), [&](std::size_t i) { shuffle_bytes(rows[i], i); });
  CHECK(rows == expected);
}
