// Kernels that the tuning passes rewrite give the results of the same code on the host.
// RUN: %kernelc %s -o %t && %run %t
#include <kernelc/kernelc.hpp>

#include <array>
#include <atomic>
#include <cstdio>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace {

constexpr int threads = 64;
constexpr int classes = 10;

int failures = 0;
void expect(bool right, const char* what) {
  if (!right)
    failures += std::printf("wrong: %s\n", what);
}

using totals = std::array<unsigned, 6>; // Passed and returned in memory.

struct stage {
  virtual totals apply(totals sums) const = 0;
  virtual ~stage() = default;
  std::unique_ptr<stage> next;
};

template <unsigned N>
struct numbered : stage {
  totals apply(totals sums) const override {
    sums[N % 6] = sums[N % 6] * 3 + N;
    return next ? next->apply(sums) : sums;
  }
};

unsigned triangle(unsigned seed) {
  unsigned lower[8][8];
  unsigned sum = 0;
  for (int r = 0; r < 8; ++r)
    for (int c = 0; c <= r; ++c) {
      unsigned rest = seed + r;
      for (int k = 0; k < c; ++k)
        rest += lower[r][k] * lower[c][k];
      sum += lower[r][c] = r == c ? rest / (seed | 1) : rest ^ lower[c][c];
    }
  return sum;
}

} // namespace

[[kernel]] void run_stages(const stage& first, std::span<totals> out) {
  out[kernelc::global_id()] = first.apply({1, 2, 3, 4, 5, kernelc::thread_idx().x});
}

[[kernel]] void triangles(std::span<unsigned> out) {
  out[kernelc::global_id()] = triangle(kernelc::thread_idx().x);
}

[[kernel]] void rotate(int steps, std::span<unsigned> out) {
  [[shared]] unsigned ring[threads];
  const unsigned t = kernelc::thread_idx().x;
  unsigned value = t;
#pragma unroll 4
  for (int step = 0; step < steps; ++step) {
    ring[t] = value;
    kernelc::sync_threads();
    value = ring[(t + 1) % threads];
    kernelc::sync_threads();
  }
  out[t] = value;
}

[[kernel]] void accumulate(float tiny, std::span<float> floats, std::span<double> doubles) {
  std::atomic_ref(floats[0]).fetch_add(tiny);
  std::atomic_ref(floats[1]).fetch_sub(2);
  std::atomic_ref(floats[2]) += std::atomic_ref(floats[3]) += 1;
  std::atomic_ref(doubles[0]) += std::atomic_ref(doubles[1]) -= 1;
  std::atomic_ref(doubles[2]) += std::atomic_ref(doubles[3]).fetch_add(1);
}

int main() {
  const auto one_block = kernelc::cover(threads, threads);
  std::unique_ptr<stage> first;
  const auto prepend = [&](std::unique_ptr<stage> added) {
    added->next = std::move(first);
    first = std::move(added);
  };
  [&]<unsigned... N>(std::integer_sequence<unsigned, N...>) {
    (prepend(std::make_unique<numbered<N>>()), ...);
  }(std::make_integer_sequence<unsigned, classes>());
  std::vector<totals> sums(threads);
  kernelc::launch(run_stages, one_block, *first, sums);
  for (unsigned t = 0; t < threads; ++t)
    expect(sums[t] == first->apply({1, 2, 3, 4, 5, t}), "virtual calls through one switch");

  std::vector<unsigned> out(threads);
  kernelc::launch(triangles, one_block, out);
  for (unsigned t = 0; t < threads; ++t)
    expect(out[t] == triangle(t), "a local array in registers");

  for (int steps = 0; steps < 10; ++steps) {
    kernelc::launch(rotate, one_block, steps, out);
    for (unsigned t = 0; t < threads; ++t)
      expect(out[t] == (t + steps) % threads, "an unrolled loop with barriers");
  }

  constexpr float tiny = std::numeric_limits<float>::denorm_min();
  constexpr int series = threads * (threads + 1) / 2;
  std::vector<float> floats(4);
  std::vector<double> doubles(4);
  kernelc::launch(accumulate, one_block, tiny, floats, doubles);
  expect(floats == std::vector<float>{threads * tiny, -2 * threads, series, threads}, "atomic floats");
  expect(doubles == std::vector<double>{-series, -threads, series - threads, threads}, "atomic doubles");
  return failures != 0 ? 1 : 0;
}
