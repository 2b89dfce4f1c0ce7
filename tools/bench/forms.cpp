// One computation in each of the ways to write it. Every form waits for its kernel, as `parallel_for` does.
#include "measure.hpp"

#include <kernelc/kernelc.hpp>

namespace gpu = kernelc;

namespace {

[[kernel]] void on_pointers(std::size_t n, float a, const float* x, float* y) {
  const std::size_t i = gpu::global_id();
  if (i < n)
    y[i] += a * x[i];
}

[[kernel]] void on_spans(float a, std::span<const float> x, std::span<float> y) {
  const std::size_t i = gpu::global_id();
  if (i < y.size())
    y[i] += a * x[i];
}

[[kernel]] void on_vectors(float a, const std::vector<float>& x, std::vector<float>& y) {
  const std::size_t i = gpu::global_id();
  if (i < y.size())
    y[i] += a * x[i];
}

template <class Run, class Result>
void time_form(const std::string& name, const std::vector<float>& x, Run run, Result result) {
  run();
  const std::vector<float> y = result();
  bench::require(std::equal(x.begin(), x.end(), y.begin(), [](float a, float b) { return 3 * a == b; }),
                 name);
  bench::report(name, bench::steady_seconds(51, run));
}

} // namespace

int main() {
  const std::size_t n = bench::quick ? 1 << 12 : 1 << 27;
  const std::vector<float> host = bench::random_floats(n, 1);
  const gpu::config config = gpu::cover(n);
  const float a = 2;

  const gpu::buffer<float> x(host);
  gpu::buffer<float> y(n);
  const auto time_on_buffers = [&](const std::string& name, auto run) {
    y.copy_from(x);
    time_form(name, host, run, [&] { return y.to_vector(); });
  };
  time_on_buffers("pointer", [&] { gpu::launch(on_pointers, config, n, a, x, y); });
  time_on_buffers("span", [&] { gpu::launch(on_spans, config, a, x, y); });
  time_on_buffers("parallel_for", [&] { gpu::parallel_for(n, [&](std::size_t i) { y[i] += a * x[i]; }); });

  const gpu::resident<std::vector<float>> vector_x(host);
  gpu::resident<std::vector<float>> vector_y(host);
  time_form(
      "vector", host, [&] { gpu::launch(on_vectors, config, a, vector_x, vector_y); },
      [&] { return vector_y.get(); });
}
