// How long a program of four kernels waits for the driver's compiler. Given the file's own PTX as an
// argument, it instead times the driver compiling all of that.
#include "measure.hpp"

#include <kernelc/kernelc.hpp>
#include <kernelc/module.hpp>

namespace gpu = kernelc;

namespace {

[[kernel]] void project(int n, std::span<const float> x, std::span<const float> weights, std::span<float> y) {
  const int row = gpu::block_idx().x;
  const int column = gpu::thread_idx().x;
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += x[row * n + k] * weights[k * n + column];
  y[row * n + column] = sum;
}

[[kernel]] void activate(std::span<float> y) {
  if (const std::size_t i = gpu::global_id(); i < y.size())
    y[i] = std::tanh(y[i]);
}

[[kernel]] void exponentiate(std::span<float> y) {
  if (const std::size_t i = gpu::global_id(); i < y.size())
    y[i] = std::exp(y[i]);
}

[[kernel]] void normalize(int n, std::span<const float> y, std::span<float> shares) {
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += y[gpu::block_idx().x * n + k];
  shares[gpu::global_id()] = y[gpu::global_id()] / sum;
}

} // namespace

int main(int argument_count, char** arguments) {
  constexpr int n = 128;
  const gpu::buffer<float> x(bench::random_floats(n * n, 1));
  gpu::buffer<float> y(x.size());
  gpu::buffer<float> shares(x.size());
  if (argument_count > 1) {
    bench::report("file", bench::seconds([&] { gpu::module::from_file(arguments[1]); }));
    return 0;
  }

  const gpu::config shape{.grid = n, .block = n};
  const double first = bench::seconds([&] { gpu::launch(project, shape, n, x, x, y); });
  const double others = bench::seconds([&] {
    gpu::launch(activate, shape, y);
    gpu::launch(exponentiate, shape, y);
    gpu::launch(normalize, shape, n, y, shares);
  });
  for (const float share : shares.to_vector())
    bench::require(bench::near(share * n, 1), "shares");
  bench::report("first", first);
  bench::report("all", first + others);
}
