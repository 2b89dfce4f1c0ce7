// Powers and roots.
#pragma once

#include "exponential.hpp"
#include "logarithm.hpp"

namespace kernelc::detail::math {

/// pow(x, y), unless x is positive and finite and y is finite. `of_magnitude` is pow(|x|, y) if both are
/// finite and x is not zero.
template <class T>
T unusual_pow(T x, T y, T of_magnitude) {
  const T a = abs(x);
  const bool is_integer = rint(y) == y;
  T result = x < 0 && !is_integer ? not_a_number<T> : of_magnitude;
  if (!(a > 0 && is_finite(a) && is_finite(y))) [[unlikely]] {
    if (y == 0 || x == 1)
      return 1;
    if (__builtin_isunordered(x, y))
      return x + y;
    result = a == 1 ? 1 : (a > 1) == (y > 0) ? infinity<T> : 0;
  }
  const bool is_odd = is_integer && rint(y / 2) != y / 2;
  return is_negative(x) && is_odd ? -result : result;
}

template <class T>
T pow(T x, T y) {
  const bool is_subnormal = is_within(x, T(0x1p-100));
  const extended<T> log = precise_log(abs(x) * (is_subnormal ? T(0x1p60) : 1), is_subnormal ? -60 : 0);
  const auto [product, error] = exact_product(y, log.high);
  const exponential<T> power = split_exp<T>({product, fma(y, log.low, error)});
  const T result = assemble_exp(power.significand(), power.exponent, product, constants<T>::ln2[0]);
  if (is_positive_normal(x) && is_finite(y)) [[likely]]
    return result;
  return unusual_pow(x, y, result);
}

/// By repeated squaring, as on the host.
template <class T>
T powi(T x, int n) {
  T result = 1;
  for (unsigned rest = magnitude_of(n); rest != 0; rest /= 2, x *= x)
    if (rest % 2 != 0)
      result *= x;
  return n < 0 ? 1 / result : result;
}

/// The cube root of a positive x within the range of normal floats, by Newton's method.
template <class T>
T moderate_cbrt(T x) {
  const float inverse_square = hardware::exp2(hardware::log2(static_cast<float>(x)) * (-2.0F / 3));
  const T inverse_slope = inverse_square * (1.0F / 3);
  T root = static_cast<float>(x) * inverse_square;
  for (int step = 0; step < (is_float<T> ? 1 : 2); ++step)
    root = fma(fma(-(root * root), root, x), inverse_slope, root);
  return root;
}

template <class T>
T cbrt(T x) {
  const bool is_tiny = is_within(x, T(0x1p-100));
  const T a = is_tiny ? abs(x) * T(0x1p60) : abs(x);
  T result;
  if constexpr (is_float<T>) {
    result = moderate_cbrt(a);
    result = is_tiny ? result * 0x1p-20F : result;
  } else {
    // The bias is a multiple of 3.
    const int third = static_cast<int>((high_word(a) >> format<T>::exponent_shift) / 3) - format<T>::bias / 3;
    result = add_to_exponent(moderate_cbrt(add_to_exponent(a, -3 * third)), is_tiny ? third - 20 : third);
  }
  // Only zeros and infinities are their own doubles.
  return __builtin_islessgreater(x + x, x) ? copysign(result, x) : x;
}

template <class T>
T hypot(T x, T y) {
  constexpr T small = is_float<T> ? 0x1p-90 : 0x1p-900;
  const T sum = fma(x, x, y * y);
  if (high_word(sum) - high_word(small) < high_word(infinity<T>) - high_word(small)) [[likely]]
    return root(sum);
  if (abs(x) == infinity<T> || abs(y) == infinity<T>)
    return infinity<T>;
  constexpr T step = is_float<T> ? 0x1p100 : 0x1p700;
  const T scale = sum < 1 ? step : 1 / step;
  x *= scale;
  y *= scale;
  return sum == 0 && x == 0 && y == 0 ? 0 : root(fma(x, x, y * y)) * (sum < 1 ? 1 / step : step);
}

} // namespace kernelc::detail::math
