// Attention, softmax(q * transpose(k) / sqrt(128)) * v, in one kernel that never stores the scores.
// Run it as `attention [LENGTH]`.
#include <kernelc/fast_math.hpp>
#include <kernelc/tiles.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

namespace gpu = kernelc;
using gpu::bfloat16, gpu::matrix_view;
constexpr int head_size = 128, queries = 128, keys = 64;

// Each matrix holds one head after another, with `length` rows for each. A block takes 128 queries of one
// head.
[[kernel, launch_bounds(256)]] void attend(matrix_view<const bfloat16> q, matrix_view<const bfloat16> k,
                                           matrix_view<const bfloat16> v, matrix_view<bfloat16> out,
                                           int length) {
  const auto head = [&](auto all) {
    return all.part(std::size_t{gpu::block_idx().y} * length, 0, length, head_size);
  };
  const auto larger = [](float x, float y) { return std::fmax(x, y); };
  const float scale = std::numbers::log2e_v<float> / std::sqrt(float{head_size});
  const int row = static_cast<int>(gpu::block_idx().x) * queries;

  gpu::tile<bfloat16, queries, head_size> query;
  query.load(head(q), row, 0);
  gpu::tile<float, queries, head_size> sum;
  gpu::tile<float, queries, 1> peak(-INFINITY), total;
  gpu::for_each_tile(
      gpu::down<keys, head_size>(head(k), 0), gpu::down<keys, head_size>(head(v), 0),
      [&](const auto& key, const auto& value, int first) {
        gpu::tile<float, queries, keys> score;
        score.add_product(query, key.transposed());
        if (first + keys > length) // Keys beyond the end get no weight.
          score = score.map(
              [&](float x, gpu::tile_index at) { return first + at.column < length ? x : -INFINITY; });

        // The weights are relative to the largest score so far, so a new peak shrinks all that was summed
        // before.
        const auto top =
            score.reduce_rows(larger).map([&](float x, float old) { return larger(x * scale, old); }, peak);
        const auto shrink = peak.map([](float old, float now) { return gpu::fast::exp2(old - now); }, top);
        const auto weight =
            score.map([&](float x, float most) { return gpu::fast::exp2(x * scale - most); }, top);
        peak = top;
        total = total.map(std::multiplies(), shrink).map(std::plus(), weight.reduce_rows(std::plus()));
        sum = sum.map(std::multiplies(), shrink);
        sum.add_product(weight.map([](float x) { return bfloat16(x); }), value);
      });
  sum.map(std::multiplies(), total.map([](float x) { return 1 / x; })).store(head(out), row, 0);
}

gpu::config blocks_for(unsigned heads, unsigned length) {
  return {{(length + queries - 1) / queries, heads}, 256};
}

// The largest error in one row of `out`, against double precision.
double error_of(matrix_view<const bfloat16> q, matrix_view<const bfloat16> k, matrix_view<const bfloat16> v,
                matrix_view<const bfloat16> out, int length, int row) {
  std::vector<double> sum(head_size);
  double total = 0, worst = 0;
  for (int key = row / length * length; key < (row / length + 1) * length; ++key) {
    double score = 0;
    for (int d = 0; d < head_size; ++d)
      score += static_cast<double>(q(row, d)) * k(key, d);
    const double weight = std::exp(score / std::sqrt(head_size));
    total += weight;
    for (int d = 0; d < head_size; ++d)
      sum[d] += weight * v(key, d);
  }
  for (int d = 0; d < head_size; ++d)
    worst = std::max(worst, std::abs(out(row, d) - sum[d] / total));
  return worst;
}

int main(int argc, char** argv) {
  const int heads = 2, length = argc > 1 ? std::stoi(argv[1]) : 150, rows = heads * length;
  std::vector<bfloat16> numbers(std::size_t{4} * rows * head_size);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = 2 * std::sin(static_cast<double>(i * i % 10007));
  const auto part = [&](std::size_t i) {
    return matrix_view(numbers, 4UL * rows, head_size).part(i * rows, 0, rows, head_size);
  };
  gpu::launch(attend, blocks_for(heads, length), part(0), part(1), part(2), part(3), length);

  double worst = 0;
  for (int row = 0; row < rows; row += 1 + rows / 100)
    worst = std::max(worst, error_of(part(0), part(1), part(2), part(3), length, row));
  std::printf("largest error: %.4f\n", worst);
  return worst < 0.01 ? 0 : 1;
}
