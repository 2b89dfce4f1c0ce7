// The methods behind the functions that CUDA adds to <math.h>. Each computes in the type of its argument,
// since most GPUs are many times slower in `double`. The polynomials interpolate their functions at Chebyshev
// nodes.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>

namespace kernelc::detail::cuda {

template <class T>
inline constexpr bool is_float = std::is_same_v<T, float>;

inline constexpr double two_by_root_of_pi = 2 * std::numbers::inv_sqrtpi;

/// The coefficient of the highest power comes first.
template <class... Floats>
float polynomial_at(float x, float highest, Floats... others) {
  ((highest = std::fma(highest, x, others)), ...);
  return highest;
}

// The sine or cosine of `x` half turns, for an `x` of size at most 1/4.

inline double near_zero_turns(double x, bool is_cosine) {
  constexpr double rest_of_pi = 0x1.1a62633145c07p-53;
  const double angle = std::fma(x, std::numbers::pi, x * rest_of_pi);
  return is_cosine ? std::cos(angle) : std::sin(angle);
}

inline float near_zero_turns(float x, bool is_cosine) {
  constexpr float rest_of_pi = -8.742278e-8F;
  const float square = x * x;
  if (is_cosine)
    return polynomial_at(square, 0.232125416F, -1.33513784F, 4.05871058F, -4.93480206F, 1.0F);
  return std::fma(x, std::numbers::pi_v<float>,
                  x * polynomial_at(square, -0.591611743F, 2.54998493F, -5.16771221F, rest_of_pi));
}

/// The sine of `x` half turns and `quarters` quarter turns.
template <class T>
T sine_of_turns(T x, int quarters) {
  if (!std::isfinite(x))
    return std::numeric_limits<T>::quiet_NaN();
  // Each step of the reduction is exact.
  const T within_turn = x - 2 * std::trunc(x / 2);
  const T nearest = std::rint(2 * within_turn);
  const T rest = within_turn - nearest / 2;
  const int quadrant = (static_cast<int>(nearest) + quarters) & 3;
  if (rest == 0 && quadrant % 2 == 0)
    return quarters == 0 ? std::copysign(T{0}, x) : 0;
  const T size = near_zero_turns(rest, quadrant % 2 != 0);
  return quadrant < 2 ? size : -size;
}

template <class T>
T scaled_erfc(T x) {
  if (x >
      (is_float<T> ? 9 : 25)) { // Where `erfc` soon underflows, eight terms of the asymptotic series suffice.
    const T step = 1 / (2 * x * x);
    T sum = 1;
    for (int odd = 15; odd > 0; odd -= 2)
      sum = 1 - sum * (static_cast<T>(odd) * step);
    return sum * std::numbers::inv_sqrtpi_v<T> / x;
  }
  const T square = x * x;
  const T product = std::exp(square) * std::erfc(x);
  return std::isinf(product) ? product : std::fma(product, std::fma(x, x, -square), product);
}

/// The x with erf(x) = y to about three digits, from log(1 - y * y). The formula is Winitzki's.
inline double estimate_inverse_erf(double logarithm) {
  constexpr double fit = 0.147;
  const double middle = 2 / (std::numbers::pi * fit) + logarithm / 2;
  return std::sqrt(std::sqrt(middle * middle - logarithm / fit) - middle);
}

/// For a `y` of size at most 1/2, by Newton's method.
inline double inverse_erf_near_zero(double y) {
  double x = y / two_by_root_of_pi * (1 + std::numbers::pi / 12 * y * y);
  for (int step = 0; step < 3 && y != 0; ++step)
    x -= (std::erf(x) - y) * std::exp(x * x) / two_by_root_of_pi;
  return x;
}

/// For a `y` of at most 1/2, by Newton's method on the logarithm of `erfc`.
inline double inverse_erfc_of_tail(double y) {
  if (y == 0)
    return __builtin_inf();
  const double wanted = std::log(y);
  double x = estimate_inverse_erf(wanted + std::log(2 - y));
  for (int step = 0; step < 3; ++step) {
    const double scaled = scaled_erfc(x);
    x += (std::log(scaled) - std::fma(x, x, wanted)) * scaled / two_by_root_of_pi;
  }
  return x;
}

inline double inverse_erf(double y) {
  return std::fabs(y) <= 0.5 ? inverse_erf_near_zero(y)
                             : std::copysign(inverse_erfc_of_tail(1 - std::fabs(y)), y);
}

inline double inverse_erfc(double y) { return y < 0.5 ? inverse_erfc_of_tail(y) : inverse_erf(1 - y); }

/// The x with erf(x) = y. `complement` is 1 - y * y, which near the ends has the digits that `y` lacks.
inline float inverse_erf(float y, float complement) {
  const float depth = -std::log(complement);
  if (depth < 4)
    return y * polynomial_at(depth - 2, 6.58160886e-8F, 2.15595563e-7F, -4.86393174e-6F, 7.87219324e-6F,
                             0.000215925713F, -0.00169246504F, -0.00196813978F, 0.249768168F, 1.37721527F);
  const float root = std::sqrt(depth);
  return std::copysign(root, y) * polynomial_at(1 / root - 0.25F, -14.2987843F, 10.1446133F, 5.73097277F,
                                                -4.28518915F, 0.734153032F, -0.858971F, 0.554729342F,
                                                0.0801542997F, -0.198198453F, 0.959945977F);
}

inline float inverse_erf(float y) { return inverse_erf(y, std::fma(-y, y, 1.0F)); }
inline float inverse_erfc(float y) { return inverse_erf(1 - y, y * (2 - y)); }

template <class T>
T normal_distribution(T x) {
  constexpr T factor = -std::numbers::sqrt2_v<T> / 2;
  constexpr auto rest_of_factor = static_cast<T>(is_float<T> ? -1.2101617e-8 : 0x1.bdd3413b26456p-55);
  const T scaled = x * factor;
  const T plain = std::erfc(scaled) / 2;
  if (!(scaled > 1 && scaled < 30))
    return plain;
  // In the tail, the rounding error of the argument would be multiplied many times.
  const T error = std::fma(x, factor, -scaled) + x * rest_of_factor;
  return std::fma(plain, -2 * scaled * error, plain);
}

/// The modified Bessel function of the first kind, of order 0 or 1.
template <int Order, class T>
T modified_bessel(T x) {
  const T size = std::fabs(x);
  T sum = 1;
  if (size < (is_float<T> ? 9 : 20)) { // The power series.
#pragma unroll
    for (int k = is_float<T> ? 17 : 40; k > 0; --k)
      sum = 1 + sum * size * (size * (1 / static_cast<T>(4 * k * (k + Order))));
    return Order == 0 ? sum : sum * x / 2;
  }
  const T inverse = 1 / size;
#pragma unroll
  for (int k = is_float<T> ? 12 : 30; k > 0; --k) // The asymptotic one.
    sum = 1 + sum * inverse * (static_cast<T>((2 * k - 1) * (2 * k - 1) - 4 * Order) / static_cast<T>(8 * k));
  const T root_of_growth = std::exp(size / 2);
  const T value = std::isinf(root_of_growth)
                      ? root_of_growth
                      : root_of_growth * sum / std::sqrt(2 * std::numbers::pi_v<T> * size) * root_of_growth;
  return Order == 0 ? value : std::copysign(value, x);
}

/// A vector's length, or its reciprocal. The elements are scaled by a power of two, so that no square that
/// matters overflows or vanishes.
template <class T>
T length_of(int count, const T* elements, bool is_reciprocal) {
  constexpr auto limit = static_cast<T>(is_float<T> ? 0x1p40 : 0x1p400);
  constexpr auto step = static_cast<T>(is_float<T> ? 0x1p90 : 0x1p600);
  T largest = 0;
  for (int i = 0; i < count; ++i)
    largest = std::fmax(largest, std::fabs(elements[i]));
  const T scale = largest > limit ? 1 / step : largest < 1 / limit ? step : 1;
  T sum = 0;
  for (int i = 0; i < count; ++i)
    sum = std::fma(elements[i] * scale, elements[i] * scale, sum);
  const T scaled = std::isinf(largest) ? largest : std::sqrt(sum); // An infinity wins over a NaN.
  return is_reciprocal ? scale / scaled : scaled / scale;
}

} // namespace kernelc::detail::cuda
