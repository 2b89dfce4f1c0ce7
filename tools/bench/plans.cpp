// Operations of plans on large arrays. plans_torch.py does the same with PyTorch. Arguments name the rows to
// run; with none, all do.
#include "measure.hpp"

#include <kernelc/plan.hpp>

#include <functional>
#include <set>

namespace gpu = kernelc;
namespace plans = kernelc::plans;
using plans::value;
using std::size_t;

namespace {

/// Random numbers in [-1, 1), as an operand and on the host.
template <class T>
struct random_array {
  random_array(const plans::shape& extents, std::uint64_t seed)
      : host(plans::evaluate<T>(
            plans::uniform({.type = {plans::dtype_of<T>, extents}, .seed = seed, .low = -1}))),
        operand(plans::constant(host, extents)) {}

  double operator[](size_t index) const { return host[index]; }

  std::vector<T> host;
  value operand;
};

double seconds_a_run(plans::plan& work) {
  const int batch = bench::quick ? 1 : 5;
  bench::warm_up(0.1, [&] { work.run(); });
  return bench::median(9, [&] {
    gpu::event start, stop;
    work.run_async(); // So that the device is busy when the clock starts.
    start.record();
    for (int run = 0; run < batch; ++run)
      work.run_async();
    stop.record();
    return gpu::elapsed_ms(start, stop) / 1e3 / batch;
  });
}

/// Checks the first, the last and a thousand other elements against `exact`, by the norm of their errors.
template <class T>
void measure(const std::string& name, const value& result, const std::function<double(size_t)>& exact) {
  plans::plan work({result});
  const std::span<T> memory = work.data<T>(result);
  gpu::mem_set(memory.data(), 0xff, memory.size_bytes()); // NaNs.
  const double seconds = seconds_a_run(work);
  const std::vector<T> got = work.get<T>(result);
  double errors = 0, squares = 0;
  for (size_t sample = 0; sample < 1002; ++sample) {
    const size_t index = sample == 1 ? got.size() - 1 : sample * 2654435761U % got.size();
    const double expected = exact(index);
    errors += std::pow(got[index] - expected, 2);
    squares += expected * expected;
  }
  const double error = std::sqrt(errors / squares);
  bench::require(error < (sizeof(T) == 2 ? 3e-3 : 1e-5), name + " is off by " + std::to_string(error));
  bench::report(name, seconds);
  bench::report(name + ".error", error);
}

void chain(const std::string& name) {
  const size_t count = bench::quick ? 5000 : 1 << 26;
  const random_array<float> x({count}, 1), y({count}, 2);
  measure<float>(name, relu(tanh(x.operand * y.operand + 0.5) * 2 - x.operand) / 3 + y.operand,
                 [&](size_t i) { return std::max(std::tanh(x[i] * y[i] + 0.5) * 2 - x[i], 0.) / 3 + y[i]; });
}

void softmax(const std::string& name) {
  const size_t rows = bench::quick ? 8 : 16384, length = bench::quick ? 600 : 4096;
  const random_array<float> x({rows, length}, 3);
  measure<float>(name, softmax(x.operand), [&](size_t i) {
    double total = 0;
    for (size_t k = 0; k < length; ++k)
      total += std::exp(x[i / length * length + k]);
    return std::exp(x[i]) / total;
  });
}

template <class T>
void matmul(const std::string& name) {
  const size_t n = bench::quick ? 72 : 4096;
  const random_array<T> a({n, n}, 4), b({n, n}, 5);
  measure<T>(name, matmul(a.operand, b.operand), [&](size_t i) {
    double total = 0;
    for (size_t k = 0; k < n; ++k)
      total += a[i / n * n + k] * b[k * n + i % n];
    return total;
  });
}

template <class T>
void conv2d(const std::string& name) {
  const size_t batch = bench::quick ? 2 : 32, channels = bench::quick ? 16 : 128,
               side = bench::quick ? 9 : 56;
  const random_array<T> images({batch, channels, side, side}, 6), filters({channels, channels, 3, 3}, 7);
  measure<T>(name, conv2d(images.operand, filters.operand, {.padding = {1, 1}}), [&](size_t i) {
    const size_t image = i / (side * side * channels), filter = i / (side * side) % channels;
    double total = 0;
    for (size_t tap = 0; tap < channels * 9; ++tap) {
      const size_t row = i / side % side + tap / 3 % 3 - 1, column = i % side + tap % 3 - 1;
      if (row < side && column < side)
        total += images[((image * channels + tap / 9) * side + row) * side + column] *
                 filters[filter * channels * 9 + tap];
    }
    return total;
  });
}

} // namespace

int main(int argc, char** argv) {
  const std::set<std::string> wanted(argv + 1, argv + argc);
  const std::pair<const char*, void (*)(const std::string&)> rows[] = {
      {"chain", chain},          {"softmax", softmax},
      {"matmul", matmul<float>}, {"matmul_bf16", matmul<gpu::bfloat16>},
      {"conv2d", conv2d<float>}, {"conv2d_bf16", conv2d<gpu::bfloat16>}};
  for (const auto& [name, run] : rows)
    if (wanted.empty() || wanted.contains(name))
      run(name);
}
