// <complex>, and the special functions of <cmath>.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "same_on_device.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <limits>

template <class T>
auto complex_functions(std::size_t i) {
  // Both zeros, so that each side of each branch cut is met.
  constexpr T parts[] = {-3, -0.9, -0.0, 0, 0.3, 1.1, 45};
  const std::complex<T> z(parts[i % 7], parts[i / 7]), w(0.5, -1.25);
  return std::array<std::complex<T>, 22>{z * w,    w / (z + w),      abs(z),    arg(z),  exp(z),   log(z),
                                         sqrt(z),  sin(z),           cos(z),    tan(z),  sinh(z),  cosh(z),
                                         tanh(z),  asin(z),          acos(z),   atan(z), asinh(z), acosh(z),
                                         atanh(z), pow(w, z / T(8)), pow(z, 3), proj(z)};
}

int infinities_survive(std::size_t i) {
  const double infinity = std::numeric_limits<double>::infinity(), x = static_cast<double>(i);
  const std::complex<double> far(infinity, infinity), z(x + 1, 0);
  return std::isinf(std::abs(far * z)) + 2 * std::isinf(std::abs(z / std::complex<double>(x * 0))) +
         4 * (z / far == 0.0);
}

int main() {
  check_same("complex<float>", 49, [](std::size_t i) { return complex_functions<float>(i); }, within{2e-5});
  check_same(
      "complex<double>", 49, [](std::size_t i) { return complex_functions<double>(i); }, within{1e-13});
  check_same("infinities", 2, [](std::size_t i) { return infinities_survive(i); });
  check_same(
      "special functions", 8,
      [](std::size_t i) {
        const double x = 0.1 + 0.1 * static_cast<double>(i);
        return std::array{std::beta(x, 2.0),        std::legendre(3, x),   std::hermite(4, x),
                          std::laguerre(2, x),      std::comp_ellint_1(x), std::expint(x),
                          std::cyl_bessel_j(1.0, x)};
      },
      within{1e-11});
}
