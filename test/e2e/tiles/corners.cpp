// Tiles that are updated in place, loops without products, and loops and views that fail.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include <check.hpp>
#include <kernelc/tiles.hpp>

#include <climits>
#include <functional>
#include <numeric>
#include <vector>

namespace gpu = kernelc;
using gpu::matrix_view;

[[kernel]] void count_and_spread(matrix_view<int> counts, matrix_view<int> out) {
  gpu::tile<int, 16, 1> count;
  count.load(counts, 0, 0);
  count = count.map([](int before) { return before + 1; });
  count.store(counts, 0, 0);
  gpu::tile<int, 16, 8>().map(std::plus(), count).store(out, 0, 0);
}

void test_column_in_place() {
  std::vector<int> counts(16, 1), out(128);
  gpu::launch(count_and_spread, {1, 32}, matrix_view(counts, 16, 1), matrix_view(out, 16, 8));
  CHECK(counts == std::vector(16, 2));
  CHECK(out == std::vector(128, 2));
}

using numbers = matrix_view<const double>;
using piece = gpu::shared_tile<double, 8, 4>;

// The threads from `failing_from` on make a view that is too large.
[[kernel]] void add_pieces(numbers first, numbers second, numbers third, int row, std::span<double> sums,
                           unsigned failing_from) {
  const unsigned thread = gpu::thread_idx().x;
  gpu::for_each_tile<3>(gpu::across<8, 8>(first, 0), gpu::across<8, 4>(second, row),
                        gpu::across<8, 4>(third, 0), [&](const auto&, const piece& each, const piece&) {
                          const matrix_view own(sums.subspan(thread, 1), thread < failing_from ? 1 : 2, 1);
                          own(0, 0) += each(static_cast<int>(thread) / 4 % 8, static_cast<int>(thread) % 4);
                        });
}

void test_three_walks() {
  std::vector<double> elements(std::size_t{8} * 64);
  std::iota(elements.begin(), elements.end(), 0);
  const numbers wide(elements, 8, 64), narrow = wide.part(0, 0, 8, 32);
  const auto run = [&](numbers third, int row, unsigned failing_from) {
    std::vector<double> sums(64);
    gpu::launch(add_pieces, {1, 64}, wide, narrow, third, row, sums, failing_from);
    return sums;
  };
  for (const unsigned failing_from : {0, 32, 63})
    CHECK_THROWS(gpu::kernel_error, "fewer elements than", run(narrow, 0, failing_from));
  CHECK_THROWS(gpu::kernel_error, "differ in their length", run(wide.part(0, 0, 8, 31), 0, 64));
  for (const int row : {INT_MIN, INT_MAX - 3})
    CHECK(run(narrow, row, 64) == std::vector<double>(64));
  const std::vector<double> shifted = run(narrow, -1, 64);
  for (int i = 0; i < 32; ++i)
    CHECK_EQ(shifted[i], i < 4 ? 0 : 8 * (narrow(i / 4 - 1, i % 4) + 14));
}

// The innermost loop is refused at one position, while both others are loading their next tiles.
[[kernel]] void add_nested(numbers outer, numbers inner, int refused_at, std::span<double> sums) {
  double& sum = sums[gpu::global_id()];
  gpu::for_each_tile(gpu::across<8, 4>(outer, 0), [&](const piece& first, int position) {
    gpu::for_each_tile<2>(gpu::across<8, 4>(inner, 0), [&](const piece& second) {
      const numbers other = inner.part(0, 0, 8, inner.columns() - (position == refused_at ? 1 : 0));
      gpu::for_each_tile(gpu::across<8, 4>(inner, 0), gpu::across<8, 4>(other, 0),
                         [&](const piece& third, const piece& fourth) {
                           sum += first(0, 0) * second(1, 1) * third(2, 2) * fourth(3, 3);
                         });
    });
  });
}

void test_refusal_in_nested_loops() {
  const std::vector<double> twos(std::size_t{8} * 64, 2);
  const numbers all(twos, 8, 64);
  const auto run = [&](std::size_t outer_columns, int refused_at) {
    std::vector<double> sums(std::size_t{4} * 64);
    gpu::launch(add_nested, {4, 64}, all.part(0, 0, 8, outer_columns), all.part(0, 0, 8, 12), refused_at,
                sums);
    return sums;
  };
  for (const int refused_at : {0, 4, 20, 60})
    CHECK_THROWS(gpu::kernel_error, "differ in their length", run(64, refused_at));
  CHECK_THROWS(gpu::kernel_error, "differ in their length", run(8, 0)); // Two stages are never filled.
  CHECK(run(64, -1) == std::vector<double>(std::size_t{4} * 64, 16 * 3 * 3 * 16));
}

int main() {
  test_column_in_place();
  test_three_walks();
  test_refusal_in_nested_loops();
}
