// The hyperbolic functions and their inverses.
#pragma once

#include "exponential.hpp"
#include "logarithm.hpp"

namespace kernelc::detail::math {

/// (e^a + sign e^-a) / 2, for a positive a.
template <class T>
T mean_of_exponentials(T a, decltype(a) sign) {
  const T half = scaled_exp(a, -1);
  return fma(reciprocal(is_float<T> ? half : limited(half, 0x1p100)), sign / 4, half);
}

template <class T>
T cosh(T x) {
  return mean_of_exponentials(abs(x), 1);
}

template <class T>
T sinh(T x) {
  if (is_within(x, 1))
    return odd_polynomial(x, x * x, constants<T>::sinh);
  return copysign(mean_of_exponentials(abs(x), -1), x);
}

template <class T>
T tanh(T x) {
  const T a = abs(x);
  if constexpr (is_float<T>) {
    const T small = odd_polynomial(a, a * a, constants<T>::tanh);
    const T large = fma(reciprocal(hardware::exp2(a * (2 * constants<T>::log2_e[0])) + 1), -2, 1);
    return copysign(a < T(0.625) ? small : large, x);
  } else {
    if (is_within(x, 0.625))
      return copysign(odd_polynomial(x, x * x, constants<T>::tanh), x);
    const auto [rest, exponent] = reduce_exponent(a > 20 ? 40 : 2 * a);
    return copysign(fma(reciprocal(fma(exp_near_zero(rest), power_of_two<T>(exponent), 1)), -2, 1), x);
  }
}

/// From here on both asinh(x) and acosh(x) round to log(2 (1 + x)). The square is still finite.
constexpr float huge_hyperbolic = 0x1p60F;

template <class T>
T asinh(T x) {
  const T a = abs(x);
  const bool is_huge = !is_within(x, huge_hyperbolic);
  // a + sqrt(a^2 + 1) - 1, without the cancellation.
  const T excess = fma(a, quotient(a, 1 + root(fma(a, a, 1))), a);
  const T result = copysign(finite_log1p(is_huge ? a : excess, is_huge ? 1 : 0), x);
  return is_finite(x) ? result : x;
}

template <class T>
T acosh(T x) {
  const bool is_huge = !is_within(x, huge_hyperbolic);
  const T excess = (x - 1) + root_or_zero(fma(x, x, -1));
  const T result = finite_log1p(is_huge ? x : excess, is_huge ? 1 : 0);
  if (x >= 1 && x < infinity<T>) [[likely]]
    return result;
  return x > 1 ? x : not_a_number<T>;
}

template <class T>
T atanh(T x) {
  const T a = abs(x);
  // 2a / (1 - a), with its first term apart, which is exact.
  const T result = T(0.5) * finite_log1p(fma(2 * a, quotient(a, 1 - a), 2 * a));
  if (is_within(x, 1)) [[likely]]
    return copysign(result, x);
  return a == 1 ? x * infinity<T> : not_a_number<T>;
}

} // namespace kernelc::detail::math
