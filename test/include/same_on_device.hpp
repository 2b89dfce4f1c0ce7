// Runs a function on the device and on the host, and compares what it returns.
#pragma once

#include <kernelc/kernelc.hpp>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

/// `f(i)` must give results that `same` accepts, for each `i` below `count`.
template <class F, class Same = std::equal_to<>>
void check_same(const char* what, std::size_t count, F f, Same same = {}) {
  std::vector<decltype(f(count))> results(count);
  kernelc::parallel_for(count, [&results, f](std::size_t i) { results[i] = f(i); });
  for (std::size_t i = 0; i < count; ++i) {
    if (!same(results[i], f(i))) {
      std::fprintf(stderr, "%s: the device and the host differ at index %zu\n", what, i);
      std::abort();
    }
  }
}

/// Accepts numbers, or ranges of them, that differ by `tolerance` of the larger of one and the expected size.
struct within {
  double tolerance;

  template <class T>
  bool operator()(const T& got, const T& expected) const {
    if constexpr (requires { got.size(); }) {
      for (std::size_t i = 0; i < got.size(); ++i) {
        if (!(*this)(got[i], expected[i])) {
          std::fprintf(stderr, "element %zu: ", i);
          return false;
        }
      }
      return got.size() == expected.size();
    } else {
      if (got == expected || (got != got && expected != expected))
        return true;
      if (std::isfinite(std::abs(expected)) &&
          std::abs(got - expected) <= tolerance * std::fmax(1, std::abs(expected)))
        return true;
      std::fprintf(stderr, "sizes %.17g and %.17g: ", double(std::abs(got)), double(std::abs(expected)));
      return false;
    }
  }
};
