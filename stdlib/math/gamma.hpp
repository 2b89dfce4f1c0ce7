// The gamma function and its logarithm. A small argument is stepped into the range of a polynomial by
// gamma(x + 1) = x gamma(x), a large one takes Stirling's series, and a negative one is reflected by
// gamma(-a) = -pi / (a sin(pi a) gamma(a)).
#pragma once

#include "exponential.hpp"
#include "logarithm.hpp"

namespace kernelc::detail::math {

constexpr float stirling_start = 8;

/// lgamma(a) - (a - 1/2) log(a) + a
template <class T>
T stirling_rest(T a) {
  const T inverse = reciprocal(limited(a, 0x1p60));
  return fma(polynomial(inverse * inverse, constants<T>::stirling), inverse, constants<T>::log_root_two_pi);
}

/// |sin(pi a)| / pi
template <class T>
T sine_of_turns(T a) {
  const T fraction = abs(a - rint(a));
  return odd_polynomial(fraction, fraction * fraction, constants<T>::sine_of_turns);
}

/// For an x above -3/4.
template <class T>
T unreflected_lgamma(T x) {
  // gamma(x) is gamma(2 + t) times or divided by the steps.
  T t = x - 1;
  T steps = x;
  if (x < T(0.25)) {
    t = x;
    steps = abs(fma(x, x, x));
  } else if (x >= T(1.25) && x < stirling_start) {
    for (steps = 1; t >= T(1.25); t -= 1)
      steps *= t;
    t -= 1;
  }
  const T logarithm = log(steps);
  if (x >= stirling_start)
    return fma(x - T(0.5), logarithm - 1, stirling_rest(x) - T(0.5));
  return fma(t, polynomial(t, constants<T>::lgamma), x < T(1.25) ? 0 - logarithm : logarithm);
}

template <class T>
T lgamma(T x) {
  const bool is_reflected = x <= T(-0.75);
  const T result = unreflected_lgamma(is_reflected ? -x : x);
  if (!is_reflected) [[likely]]
    return result;
  return x == rint(x) ? infinity<T> : -log(-x * sine_of_turns(x)) - result;
}

template <class T>
T small_tgamma(T x) {
  const T n = rint(x);
  const T inverse = fma(polynomial(x - n, constants<T>::inverse_gamma), x - n, 1);
  T steps = 1;
  if (n >= 1) {
    for (int left = static_cast<int>(n); left > 1; --left)
      steps *= x -= 1;
    return quotient(steps, inverse);
  }
  for (int left = static_cast<int>(n); left <= 0; ++left, x += 1)
    steps *= x;
  return 1 / (steps * inverse);
}

template <class T>
T large_tgamma(T x) {
  constexpr T out_of_range = is_float<T> ? 50 : 200;
  const T a = abs(x) > out_of_range ? out_of_range : abs(x);
  const extended<T> log = precise_log(a);
  const extended<T> product = exact_product(a - T(0.5), log.high);
  const extended<T> difference = exact_sum(product.high, -a);
  const extended<T> sum = exact_sum(difference.high, stirling_rest(a));
  const T errors = fma(a - T(0.5), log.low, product.low) + (difference.low + sum.low);
  const exponential<T> gamma = split_exp<T>({sum.high, errors});
  if (!(x < 0))
    return times_power_of_two(gamma.significand(), gamma.exponent);
  const T magnitude = quotient(T(1), a * sine_of_turns(x) * gamma.significand());
  const bool is_positive = x - 2 * rint(x / 2) > 0;
  return times_power_of_two(is_positive ? magnitude : -magnitude, -gamma.exponent);
}

template <class T>
T tgamma(T x) {
  if (x < 0 && x == rint(x)) [[unlikely]]
    return not_a_number<T>;
  return is_within(x, stirling_start) ? small_tgamma(x) : large_tgamma(x);
}

} // namespace kernelc::detail::math
