// The error function and its complement.
#pragma once

#include "exponential.hpp"

namespace kernelc::detail::math {

template <class T>
T erf(T x) {
  using c = constants<T>;
  const T a = abs(x);
  if constexpr (is_float<T>) {
    const T small = fma(polynomial(a * a, c::small_erf), a, a);
    const T large = 1 - hardware::exp2(polynomial(limited(a, 4) - 1, c::large_erf));
    return copysign(a >= 1 ? large : small, x);
  } else {
    // One formula serves the whole range, since -log(erfc(a)) is smooth, and matters less as it grows.
    const T bounded = a > 6 ? 6 : a;
    return copysign(moderate_expm1(-fma(polynomial(bounded, c::erf), bounded, bounded)), x);
  }
}

template <class T>
T erfc(T x) {
  constexpr T vanishing = is_float<T> ? 10.25 : 27.5;
  const T a = abs(x) > vanishing ? vanishing : abs(x);

  // q = (a - 4) / (a + 4), corrected by a remainder that is free of the roundings of both.
  const T inverse = rough_reciprocal(a + 4);
  const T guess = fma(inverse, -8, 1);
  const T q = fma(fma(-guess, a, fma(guess + 1, -4, a)), inverse, guess);

  // (1 + p) / (1 + 2a), in the same way.
  const T p = polynomial(q, constants<T>::erfc);
  const T second_inverse = rough_reciprocal(fma(a, 2, 1));
  const T rough = fma(p, second_inverse, second_inverse);
  const T factor = fma(fma(-2 * a, rough, 1) + (p - rough), second_inverse, rough);

  const exponential<T> bell = split_exp(exact_product(a, -a));
  const T result = times_power_of_two(fma(factor, bell.head + bell.tail, factor), bell.exponent);
  return x < 0 ? 2 - result : result;
}

} // namespace kernelc::detail::math
