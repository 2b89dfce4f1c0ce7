// RUN: %kernelc -Xclang -verify --emit=traits %s -o /dev/null
#include <kernelc/kernelc.hpp>

#include <atomic>
#include <complex>
#include <span>

namespace gpu = kernelc;

struct totals {
  double sum;
  std::complex<double> phase;

  void add(std::span<const double> x) {
    // expected-warning@+2 {{every iteration writes the one variable 'sum', and iterations run at the same time}}
    // expected-note@+1 {{to combine values, use kernelc::transform_reduce, or atomics}}
    gpu::parallel_for(x.size(), [&](auto i) { sum += x[i]; });
  }
};

void races(std::span<double> x, totals& all) {
  int count = 0;
  double scratch = 0;
  gpu::parallel_for({4, 4}, [&](std::size_t i, std::size_t j) {
    scratch = x[i]; // expected-warning {{variable 'scratch'}} expected-note {{}}
    for (std::size_t k = 0; k < j; ++k)
      ++count;            // expected-warning {{variable 'count'}} expected-note {{}}
    all.phase += scratch; // expected-warning {{variable 'all.phase'}} expected-note {{}}
  });
  all.add(x);
}

void no_races(std::span<double> x, std::atomic<int>& count, std::atomic_flag& lock) {
  double sum = 0;
  bool has_run = false;
  gpu::parallel_for(1, [&](std::size_t i) { sum += x[i]; });
  gpu::parallel_for(x.size(), [&](std::size_t i) {
    double own = x[i];
    own += 1;
    x[i] += own;
    count += 1;
    has_run = true;
    if (i == 0)
      sum += own;
    while (lock.test_and_set()) {
    }
    sum += own;
    lock.clear();
  });
  gpu::parallel_for(x.size(), [&](std::size_t i) {
    if (i != 0)
      return;
    sum = x[i];
  });
}
