// The manual's two examples of tiles, at full size on device memory. tiles_torch.py has their peers.
#include "measure.hpp"

#include <kernelc/buffer.hpp>
#include <kernelc/fast_math.hpp>
#include <kernelc/stream.hpp>
#include <kernelc/tiles.hpp>

#include <functional>
#include <numbers>

// Their headers are included above, so only their own code lands in these namespaces.
// NOLINTBEGIN(bugprone-suspicious-include)
namespace matmul_example {
#include "matmul.cpp"
}
namespace attention_example {
#include "attention.cpp"
}
// NOLINTEND(bugprone-suspicious-include)

namespace gpu = kernelc;
using gpu::bfloat16, gpu::matrix_view;
using std::size_t;

namespace {

/// Random numbers in [-1, 1), on the host and on the device.
struct random_matrix {
  random_matrix(size_t rows, size_t columns, std::uint64_t seed) : numbers(rows * columns) {
    std::ranges::transform(bench::random_floats(numbers.size(), seed), numbers.begin(),
                           [](float x) { return 2 * x - 1; });
    memory = gpu::buffer<bfloat16>(numbers);
    host = {numbers, rows, columns};
    device = {{memory.data(), memory.size()}, rows, columns};
  }

  void fetch() { memory.copy_to(numbers); }

  std::vector<bfloat16> numbers;
  gpu::buffer<bfloat16> memory;
  matrix_view<bfloat16> host, device;
};

double seconds_a_launch(const std::function<void()>& enqueue) {
  const int batch = bench::quick ? 1 : 5;
  bench::warm_up(0.1, [&] {
    enqueue();
    gpu::current_stream().synchronize();
  });
  return bench::median(9, [&] {
    gpu::event start, stop;
    enqueue(); // So that the device is busy when the clock starts.
    start.record();
    for (int run = 0; run < batch; ++run)
      enqueue();
    stop.record();
    return gpu::elapsed_ms(start, stop) / 1e3 / batch;
  });
}

void matmul(const std::string& name, size_t n) {
  random_matrix a(n, n, 1), b(n, n, 2), c(n, n, 3);
  const std::vector<float> bias = bench::random_floats(n, 4);
  const gpu::buffer<float> device_bias(bias);
  const double seconds = seconds_a_launch([&] {
    gpu::launch_async(gpu::current_stream(), matmul_example::linear_relu, matmul_example::blocks_for(n, n),
                      a.device, b.device, device_bias, c.device);
  });
  c.fetch();
  for (size_t sample = 0; sample < 2000; ++sample) {
    const size_t index = sample == 1 ? n * n - 1 : sample * 2654435761U % (n * n);
    double exact = bias[index % n];
    for (size_t k = 0; k < n; ++k)
      exact += static_cast<double>(a.numbers[index / n * n + k]) * b.numbers[k * n + index % n];
    bench::require(bench::near(c.numbers[index], std::max(exact, 0.0), 0.005), name);
  }
  bench::report(name, seconds);
}

void attention(const std::string& name, int heads, int length) {
  using namespace attention_example;
  const int rows = heads * length;
  random_matrix q(rows, head_size, 5), k(rows, head_size, 6), v(rows, head_size, 7), out(rows, head_size, 8);
  const double seconds = seconds_a_launch([&] {
    gpu::launch_async(gpu::current_stream(), attend, blocks_for(heads, length), q.device, k.device, v.device,
                      out.device, length);
  });
  out.fetch();
  // The results are means of `length` random numbers, and so shrink with its square root.
  for (int row = rows - 1; row >= 0; row -= 1 + rows / 50)
    bench::require(error_of(q.host, k.host, v.host, out.host, length, row) < 0.02 / std::sqrt(length), name);
  bench::report(name, seconds);
}

} // namespace

int main() {
  matmul("matmul_4096", bench::quick ? 72 : 4096);
  matmul("matmul_8192", bench::quick ? 136 : 8192);
  attention("attention", bench::quick ? 2 : 64, bench::quick ? 70 : 4096);
}
