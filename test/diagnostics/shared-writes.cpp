// RUN: %kernelc -Xclang -verify --stdpar --emit=traits %s -o /dev/null
#include <kernelc/algorithm.hpp>
#include <kernelc/kernelc.hpp>

#include <atomic>
#include <complex>
#include <execution>
#include <memory>
#include <span>
#include <tuple>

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

struct point {
  explicit point(double start) : x(start) {}
  void operator+=(double step) { x += step; }
  double x;
};

void races_in_other_forms(std::span<double> x, double* total, std::vector<double>& kept, point centre) {
  int next = 0;
  int k = 0;
  gpu::parallel_for(x.size(), [&](std::size_t i) {
    *total += x[i];       // expected-warning {{variable '*total'}} expected-note {{}}
    x[0] += x[i];         // expected-warning {{variable 'x[0]'}} expected-note {{}}
    x[next++] = 1;        // expected-warning {{variable 'next'}} expected-note {{}}
    kept.push_back(x[i]); // expected-warning {{variable 'kept'}} expected-note {{}}
    centre += x[i];       // expected-warning {{variable 'centre'}} expected-note {{}}
    for (k = 0; k < 3; ++k) // expected-warning {{variable 'k'}} expected-note {{}}
      x[i] += k;
  });
  gpu::transform_reduce(x.size(), 0.0, std::plus(), [&](std::size_t i) {
    ++next; // expected-warning {{variable 'next'}} expected-note {{}}
    return x[i];
  });
  // expected-warning@+1 {{variable '*total'}} expected-note@+1 {{}}
  std::for_each(gpu::par, x.begin(), x.end(), [&](double value) { *total += value; });
}

void races_through_classes(gpu::buffer<double>& kept, gpu::resident<point>& centre, std::unique_ptr<int>& count) {
  gpu::parallel_for(kept.size(), [&](std::size_t i) {
    kept[0] += kept[i];   // expected-warning {{variable 'kept[0]'}} expected-note {{}}
    centre->x += kept[i]; // expected-warning {{variable 'centre->x'}} expected-note {{}}
    ++*count;             // expected-warning {{variable '*count'}} expected-note {{}}
  });
}

struct atomic_sum {
  void operator+=(double step) { gpu::atomic_add(value, step); }
  double value;
};

void no_races(std::span<double> x, std::atomic<int>& count, std::atomic_flag& lock) {
  double sum = 0;
  atomic_sum safe{};
  bool has_run = false;
  std::for_each(std::execution::seq, x.begin(), x.end(), [&](double value) { sum += value; });
  gpu::parallel_for(1, [&](std::size_t i) { sum += x[i]; });
  gpu::parallel_for(x.size(), [&](std::size_t i) {
    double own = x[i];
    own += 1;
    x[i] += own;
    count += 1;
    safe += own;
    has_run = true;
    std::ignore = own;
    own = i == 0 ? ++sum : 0;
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
