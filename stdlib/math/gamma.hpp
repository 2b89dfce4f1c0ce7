// The gamma function and its logarithm. A small argument is stepped into the range of a polynomial by
// gamma(x + 1) = x gamma(x), a large one takes Stirling's series, and a negative one is reflected by
// gamma(-a) = -pi / (a sin(pi a) gamma(a)).
#pragma once

#include "exponential.hpp"
#include "logarithm.hpp"

namespace kernelc::detail::math {

constexpr float stirling_start = 4.25;

/// lgamma(a) - (a - 1/2) log(a) + a
template <class T>
T stirling_rest(T a) {
  const T inverse = reciprocal(is_float<T> ? a : limited(a, 0x1p60));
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
  if (x >= stirling_start)
    return fma(x - T(0.5), log_of_normal<base::e>(x) - 1, stirling_rest(x) - T(0.5));

  // gamma(x) is gamma(2 + t) times or divided by the steps.
  T t = x - 1;
  T steps = x;
  if (x < T(0.25)) {
    t = x;
    steps = abs(fma(x, x, x));
  } else if (x >= T(1.25)) {
    steps = 1;
    for (int step = 0; step < 2; ++step) {
      if (t >= T(1.25)) {
        steps *= t;
        t -= 1;
      }
    }
    t -= 1;
  }
  const T logarithm = log(steps);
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

/// 1 / gamma(1 + t), for t up to 1/2 in size.
template <class T>
T inverse_gamma(T t) {
  return fma(polynomial(t, constants<T>::inverse_gamma), t, 1);
}

/// From 1/2 up to Stirling's range. A fixed number of steps keeps the threads of a warp together.
template <class T>
T small_tgamma(T x) {
  const auto [nearest, n] = nearest_integer(x, 1);
  T steps = 1;
#pragma unroll
  for (int step = 1; step < static_cast<int>(stirling_start); ++step)
    if (step < n)
      steps *= x - T(step);
  return quotient(steps, inverse_gamma(x - nearest));
}

/// lgamma(a) in Stirling's range, precise enough for its exponential. It stops growing where that is out of
/// range.
template <class T>
extended<T> precise_lgamma(T a) {
  a = limited(a, is_float<T> ? 50 : 200);
  const extended<T> log = precise_log(a);
  const extended<T> product = exact_product(a - T(0.5), log.high);
  const extended<T> difference = exact_sum(product.high, -a);
  const extended<T> sum = exact_sum(difference.high, stirling_rest(a));
  return {sum.high, fma(a - T(0.5), log.low, product.low) + (difference.low + sum.low)};
}

template <class T>
T large_tgamma(T x) {
  const extended<T> logarithm = precise_lgamma(x);
  if constexpr (is_float<T>)
    return exp(logarithm.high) * (1 + logarithm.low);
  const exponential<T> gamma = split_exp(logarithm);
  return times_power_of_two(gamma.significand(), gamma.exponent);
}

/// Up to 1/2.
template <class T>
T low_tgamma(T x) {
  const T nearest = rint(x);
  if (x < 0 && x == nearest)
    return not_a_number<T>;
  if (x > -stirling_start) {
    T steps = inverse_gamma(x - nearest);
#pragma nounroll
    for (int left = static_cast<int>(nearest); left <= 0; ++left, x += 1)
      steps *= x;
    return 1 / steps;
  }
  const exponential<T> gamma = split_exp(precise_lgamma(-x));
  const T magnitude = quotient(T(1), -x * sine_of_turns(x) * gamma.significand());
  const bool is_positive = x - 2 * rint(x / 2) > 0;
  return times_power_of_two(is_positive ? magnitude : -magnitude, -gamma.exponent);
}

template <class T>
T tgamma(T x) {
  if (x >= stirling_start)
    return large_tgamma(x);
  return x <= T(0.5) ? low_tgamma(x) : small_tgamma(x);
}

} // namespace kernelc::detail::math
