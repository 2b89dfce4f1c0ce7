// Loading, mapping, reducing and storing tiles, computed matrices, and what goes wrong.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
#include <check.hpp>
#include <kernelc/device.hpp>
#include <kernelc/tiles.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace gpu = kernelc;
using gpu::matrix_view;

[[kernel]] void describe_rows(matrix_view<const int> in, matrix_view<int> least,
                              matrix_view<gpu::half> shifted) {
  gpu::tile<int, 32, 16, 32> numbers;
  numbers.load(in, -1, -2, 1000);
  const auto minima = numbers.reduce_rows([](int a, int b) { return std::min(a, b); });
  minima.store(least, -1, 0);
  numbers.map([](int x, int low, gpu::tile_index at) { return x - low + 16 * at.row + at.column; }, minima)
      .store(shifted, 0, 0);
}

void test_map_and_reduce() {
  constexpr int rows = 20, columns = 11;
  std::vector<int> in(std::size_t{rows} * columns), least(rows);
  for (std::size_t i = 0; i < in.size(); ++i)
    in[i] = static_cast<int>(i * i % 101);
  std::vector<gpu::half> shifted(std::size_t{32} * 16);
  const matrix_view source(in, rows, columns);
  gpu::launch(describe_rows, {1, 32}, source, matrix_view(least, rows, 1), matrix_view(shifted, 32, 16));
  for (int r = 0; r < rows; ++r) {
    CHECK_EQ(least[r], *std::min_element(&source(r, 0), &source(r, 0) + columns));
    for (int c = 0; c < 16; ++c) {
      const int value = c >= 2 && c < columns + 2 ? source(r, c - 2) : 1000;
      CHECK_EQ(float{shifted[(r + 1) * 16 + c]}, value - least[r] + 16 * (r + 1) + c);
    }
  }
}

// transpose(x) * x, where x = a * f and f(k, j) = (k + j) % 3. Products feed each other through shared memory.
[[kernel]] void gram(matrix_view<const gpu::half> a, matrix_view<float> out) {
  const gpu::computed_matrix f(a.columns(), 64, [](int k, int j) { return gpu::half((k + j) % 3); });
  gpu::tile<float, 64, 64> x, result;
  gpu::for_each_tile<2>(gpu::across<64, 16>(a, 0), gpu::down<16, 64>(f, 0),
                        [&](const auto& left, const auto& right) { x.add_product(left, right); });
  [[shared]] gpu::shared_tile<gpu::half, 64, 64> stored;
  x.store(stored);
  result.add_product(stored.transposed(), stored);
  stored.load(a, 0, 0);
  gpu::tile<float, 64, 64> flipped;
  flipped.load(stored.transposed(), 0, 0);
  result.map(std::plus(), flipped).store(out, 0, 0);
}

void test_chained_products() {
  constexpr int rows = 50, depth = 72;
  std::vector<gpu::half> numbers(std::size_t{rows} * depth);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = static_cast<int>(i * i % 7) - 2;
  const matrix_view a(numbers, rows, depth);
  std::vector<float> x(std::size_t{rows} * 64), out(std::size_t{64} * 64);
  gpu::launch(gram, {1, 128}, a, matrix_view(out, 64, 64));
  for (int i = 0; i < rows * 64; ++i)
    for (int k = 0; k < depth; ++k)
      x[i] += a(i / 64, k) * static_cast<float>((k + i % 64) % 3);
  for (int i = 0; i < 64; ++i)
    for (int j = 0; j < 64; ++j) {
      float expected = j < rows ? float{a(j, i)} : 0;
      for (int r = 0; r < rows; ++r)
        expected += x[r * 64 + i] * x[r * 64 + j];
      CHECK_EQ(out[i * 64 + j], expected);
    }
}

enum class failure : std::uint8_t { before_the_loop, in_the_body };

// More blocks than fit at once, each with a loop that it enters twice. The threads from `failing_from` on fail.
template <failure Where>
[[kernel]] void square(matrix_view<const gpu::half> a, matrix_view<const gpu::half> b, matrix_view<float> out,
                       unsigned failing_from) {
  const bool fails = gpu::thread_idx().x >= failing_from;
  if (Where == failure::before_the_loop && fails)
    throw std::runtime_error("as asked");
  gpu::tile<float, 64, 16> sum;
  for (int round = 0; round < 2; ++round)
    gpu::for_each_tile(gpu::across<64, 16>(a, static_cast<int>(gpu::block_idx().x) * 64),
                       gpu::down<16, 16>(b, 0), [&](const auto& left, const auto& right, int position) {
                         if (Where == failure::in_the_body && fails && position == 16)
                           throw std::runtime_error("as asked");
                         sum.add_product(left, right);
                       });
  sum.store(out, static_cast<int>(gpu::block_idx().x) * 64, 0);
}

template <failure Where>
void test_failures_and_many_blocks() {
  const unsigned blocks = gpu::current_device().kind() == gpu::device_kind::cuda ? 3000 : 2;
  const std::size_t rows = std::size_t{blocks} * 64;
  std::vector<gpu::half> left(rows * 128), right(std::size_t{128} * 16, 1);
  for (std::size_t i = 0; i < left.size(); ++i)
    left[i] = i / 128 % 1000;
  std::vector<float> out(rows * 16);
  const matrix_view a(left, rows, 128), b(right, 128, 16);
  const auto run = [&](unsigned threads, matrix_view<gpu::half> factor, unsigned failing_from) {
    gpu::launch(square<Where>, {blocks, threads}, a, factor, matrix_view(out, rows, 16), failing_from);
  };
  CHECK_THROWS(gpu::kernel_error, "as many threads as its type says", run(256, b, 256));
  CHECK_THROWS(gpu::kernel_error, "differ in their length", run(128, b.part(0, 0, 127, 16), 128));
  for (const unsigned failing_from : {0, 96, 127})
    CHECK_THROWS(gpu::kernel_error, "as asked", run(128, b, failing_from));
  run(128, b, 128);
  for (std::size_t i = 0; i < out.size(); ++i)
    CHECK_EQ(out[i], i / 16 % 1000 * 256);
}

void test_views() {
  std::vector<int> numbers(11);
  std::iota(numbers.begin(), numbers.end(), 0);
  const matrix_view view(numbers, 3, 3, 4);
  CHECK_EQ(view(2, 2), 10);
  CHECK_EQ(view.part(1, 2, 5, 5).rows(), 2);
  CHECK_EQ(view.part(1, 2, 5, 5).columns(), 1);
  CHECK_EQ(view.part(1, 2, 5, 5)(1, 0), 10);
  CHECK(view.part(3, 0, 1, 1).empty());
  CHECK_THROWS(gpu::error, "fewer elements than", matrix_view(numbers, 3, 4));
  CHECK_THROWS(gpu::error, "stride is less", matrix_view(numbers, 2, 3, 2));
  CHECK_THROWS(gpu::error, "rows and columns", matrix_view(numbers, -1, 0));
}

int main() {
  test_views();
  test_map_and_reduce();
  test_chained_products();
  test_failures_and_many_blocks<failure::before_the_loop>();
  test_failures_and_many_blocks<failure::in_the_body>();
}
