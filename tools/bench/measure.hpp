// What all benchmarks share: inputs, timing, checking, and the lines that `run` reads.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace bench {

/// Small sizes and few repetitions, so that the tests can run a benchmark on the CPU device for its checks.
inline const bool quick = std::getenv("BENCH_QUICK") != nullptr;

inline void report(const std::string& name, double value) {
  std::printf("%s\t%.6g\n", name.c_str(), value);
  std::fflush(stdout);
}

inline void require(bool right, const std::string& what) {
  if (right)
    return;
  std::fprintf(stderr, "wrong result: %s\n", what.c_str());
  std::exit(1);
}

/// Relative to the expected value, or absolute below 1. False for a NaN.
inline bool near(double got, double expected, double tolerance = 1e-4) {
  return std::abs(got - expected) <= tolerance * std::max(1.0, std::abs(expected));
}

/// Uniform in [0, 1).
inline std::vector<float> random_floats(std::size_t count, std::uint64_t seed) {
  std::vector<float> values(count);
  for (float& value : values) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<float>(seed >> 40) / (1 << 24);
  }
  return values;
}

template <class F>
double seconds(F&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class F>
double median(int samples, F&& sample) {
  std::vector<double> values(quick ? 1 : samples);
  for (double& value : values)
    value = sample();
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Repeats `work` until clocks have risen, pools have filled and background compilation has had time to end.
template <class F>
void warm_up(double duration, F&& work) {
  double spent = 0;
  do
    spent += seconds(work);
  while (spent < duration && !quick);
}

template <class F>
double steady_seconds(int samples, F&& work) {
  warm_up(0.3, work);
  return median(samples, [&] { return seconds(work); });
}

} // namespace bench
