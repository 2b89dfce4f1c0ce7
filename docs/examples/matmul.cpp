// c = relu(a * b + bias) in bfloat16, on the tensor cores. Run it as `matmul [SIZE]`.
#include <kernelc/tiles.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace gpu = kernelc;
using gpu::bfloat16, gpu::matrix_view;

// Each block computes 128 rows by 256 columns of c. The sizes suit an H100: two steps fill its shared memory.
// A card before sm_80 has room only for steps of 64.
[[kernel, launch_bounds(256)]] void linear_relu(matrix_view<const bfloat16> a, matrix_view<const bfloat16> b,
                                                std::span<const float> bias, matrix_view<bfloat16> c) {
  // Blocks that run together cover a patch of c that is 16 tiles high, so they share a and b in the cache.
  const int row = static_cast<int>(gpu::block_idx().z * 16 + gpu::block_idx().x) * 128;
  const int column = static_cast<int>(gpu::block_idx().y) * 256;
  if (row >= c.rows())
    return;
  gpu::tile<float, 128, 256> sum;
  gpu::for_each_tile(gpu::across<128, 128>(a, row), gpu::down<128, 256>(b, column),
                     [&](const auto& left, const auto& right) { sum.add_product(left, right); });
  sum.store(c, row, column, [&](float x, int, int j) { return std::max(x + bias[j], 0.F); });
}

gpu::config blocks_for(unsigned rows, unsigned columns) {
  return {{16, (columns + 255) / 256, (rows + 2047) / 2048}, 256};
}

int main(int argc, char** argv) {
  const std::size_t n = argc > 1 ? std::stoul(argv[1]) : 200;
  std::vector<bfloat16> a(n * n), b(n * n), c(n * n);
  std::vector<float> bias(n);
  for (std::size_t i = 0; i < n * n; ++i) {
    a[i] = std::sin(static_cast<double>(i));
    b[i] = std::cos(static_cast<double>(i * i % 1009));
    bias[i % n] = static_cast<float>(i % n % 5);
  }
  gpu::launch(linear_relu, blocks_for(n, n), matrix_view(a, n, n), matrix_view(b, n, n), bias,
              matrix_view(c, n, n));

  double worst = 0;
  for (std::size_t i = 0; i < n; ++i) { // One element of each row, in double precision.
    const std::size_t j = i * 7 % n;
    double exact = bias[j];
    for (std::size_t k = 0; k < n; ++k)
      exact += static_cast<double>(a[i * n + k]) * b[k * n + j];
    worst = std::max(worst, std::abs(c[i * n + j] - std::max(exact, 0.0)) / (1 + std::abs(exact)));
  }
  std::printf("largest relative error: %.4f\n", worst);
  return worst < 0.005 ? 0 : 1;
}
