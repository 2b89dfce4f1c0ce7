// parallel_for visits each index once, and transform_reduce keeps its operands in order.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: %gpu %t huge
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

namespace gpu = kernelc;

namespace {

void each_index_once() {
  using extents = std::array<std::size_t, 3>;
  // The last two do not fit a grid's z.
  for (const auto [planes, rows, columns] :
       {extents{0, 3, 3}, {1, 1, 1}, {3, 5, 37}, {2, 300, 3}, {1, 2, 1000}, {4'200'000, 1, 1}}) {
    std::vector<int> visits(planes * rows * columns);
    gpu::parallel_for(visits.size(), [&](std::size_t i) { visits[i] += 1; });
    gpu::parallel_for({planes * rows, columns},
                      [&](std::size_t row, std::size_t column) { visits[row * columns + column] += 10; });
    gpu::parallel_for({planes, rows, columns}, [&](std::size_t plane, std::size_t row, std::size_t column) {
      visits[(plane * rows + row) * columns + column] += 100;
    });
    CHECK(std::ranges::count(visits, 111) == std::ssize(visits));
  }
  auto nothing = [](auto...) {};
  CHECK_THROWS(gpu::launch_error, "negative", gpu::parallel_for({3, -1}, nothing));
  CHECK_THROWS(gpu::launch_error, "more indices", gpu::parallel_for(std::size_t{1} << 60, nothing));
}

void more_than_32_bits() {
  constexpr std::size_t count = (std::size_t{1} << 32) + 5;
  std::size_t sum = 0;
  gpu::parallel_for(count, [&](std::size_t i) {
    if (i % (std::size_t{1} << 30) == 4)
      gpu::atomic_add(sum, i);
  });
  CHECK_EQ(sum, (std::size_t{10} << 30) + 20);
  gpu::parallel_for({count, 1}, [&](std::size_t row, std::size_t) {
    if (row >= count - 1)
      sum = row;
  });
  CHECK_EQ(sum, count - 1);
  CHECK_EQ(gpu::transform_reduce(count, std::size_t{0}, std::plus<>(), [](std::size_t) { return 1; }), count);
}

/// Joins only neighbours, left to right; anything else spoils the result.
struct interval {
  long begin, end;

  interval(long first, long last) : begin(first), end(last) {}
};

void operands_stay_in_order() {
  auto join = [](interval a, interval b) {
    return a.end == b.begin ? interval(a.begin, b.end) : interval(-7, -9);
  };
  auto unit = [](std::size_t i) { return interval(static_cast<long>(i), static_cast<long>(i) + 1); };
  for (const long count : {0, 1, 31, 33, 512, 513, 4097, 20'001}) {
    const interval whole = gpu::transform_reduce(count, interval(-1, 0), join, unit);
    CHECK(whole.begin == -1 && whole.end == count);

    // The kernel that a GPU takes, on either device, with two tiles for each warp.
    using namespace gpu::detail;
    constexpr long stride = 2 * reduction_tile;
    const reduction_plan plan{true, stride, gpu::cover(count, stride * reduction_warps).grid.x};
    const interval in_warps =
        reduce<interval, const decltype(join)&, const decltype(unit)&>(count, plan, {-1, 0}, join, unit);
    CHECK(in_warps.begin == -1 && in_warps.end == count);
  }

  const std::string letters = "the quick brown fox jumps over the lazy dog, again and again";
  CHECK_EQ(gpu::transform_reduce(letters.size(), std::string(">"), std::plus<>(),
                                 [&](std::size_t i) { return std::string(1, letters[i]); }),
           ">" + letters);
}

void operations_may_use_device_memory() {
  const gpu::buffer<int> scores(std::vector<int>{3, 9, 4, 9, 1});
  auto better = [&](std::size_t a, std::size_t b) { return scores[b] > scores[a] ? b : a; };
  CHECK_EQ(gpu::transform_reduce(scores.size(), std::size_t{0}, better, [](std::size_t i) { return i; }), 1);
}

} // namespace

int main(int argc, char**) {
  if (argc > 1) {
    more_than_32_bits();
    return 0;
  }
  each_index_once();
  operands_stay_in_order();
  operations_may_use_device_memory();
}
