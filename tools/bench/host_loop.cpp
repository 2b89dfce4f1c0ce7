// Loops without barriers: on the CPU device when kernelc compiles this, and otherwise as OpenMP loops.
#include "measure.hpp"

#ifdef __KERNELC__
#include <kernelc/kernelc.hpp>

using storage = kernelc::buffer<float>;
static std::vector<float> contents(const storage& values) { return values.to_vector(); }

template <class F>
static void for_each_index(std::size_t count, F body) {
  kernelc::parallel_for(count, body);
}
#else
using storage = std::vector<float>;
static std::vector<float> contents(const storage& values) { return values; }

template <class F>
static void for_each_index(std::size_t count, F body) {
#pragma omp parallel for
  for (std::size_t i = 0; i < count; ++i)
    body(i);
}
#endif

template <class F>
static void time_loop(const std::string& name, F function) {
  const std::size_t count = bench::quick ? 1 << 12 : 1 << 24;
  const storage a(bench::random_floats(count, 1));
  const storage b(bench::random_floats(count, 2));
  storage out(count);
  bench::report(name, bench::steady_seconds(15, [&] {
                  for_each_index(count, [&](std::size_t i) { out[i] = function(a[i], b[i]); });
                }));
  const std::vector<float> host_a = contents(a);
  const std::vector<float> host_b = contents(b);
  const std::vector<float> got = contents(out);
  for (std::size_t i = 0; i < count; i += 101)
    bench::require(bench::near(got[i], function(host_a[i], host_b[i])), name);
}

int main() {
  time_loop("triad", [](float a, float b) { return a + 3 * b; });
  time_loop("exp_log", [](float a, float b) { return std::exp(a) * std::log(1 + b); });
}
