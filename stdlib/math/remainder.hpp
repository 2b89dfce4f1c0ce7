// Remainders, which are exact. An integer q within 1 of a / b makes a - q b representable, and so one fused
// operation finds it.
#pragma once

#include "arithmetic.hpp"

namespace kernelc::detail::math {

template <class T>
struct division {
  T remainder;
  unsigned quotient; ///< Its last bits.
};

/// How many bits of a quotient one step finds, given the error of `reciprocal`.
template <class T>
constexpr int bits_in_a_step = format<T>::digits - 5;

/// Leaves a remainder of either sign.
template <class T>
division<T> division_step(T a, T b) {
  const auto [q, low_bits] = nearest_integer(a, reciprocal(b));
  return {fma(-q, b, a), static_cast<unsigned>(low_bits)};
}

template <class T>
division<T> with_positive_remainder(division<T> found, T b) {
  return found.remainder < 0 ? division<T>{found.remainder + b, found.quotient - 1} : found;
}

/// For finite a >= b > 0.
template <class T>
division<T> long_division(T a, T b) {
  const scaled<T> dividend = normalize(a);
  const scaled<T> divisor = normalize(b);
  division<T> found{dividend.value, 0};
  int left = dividend.exponent - divisor.exponent;
#pragma nounroll
  do {
    const int bits = left < bits_in_a_step<T> ? left : bits_in_a_step<T>;
    const division<T> step = division_step(found.remainder * power_of_two<T>(bits), divisor.value);
    found = {step.remainder, (bits < 32 ? found.quotient << bits : 0) + step.quotient};
    left -= bits;
  } while (left > 0);
  found = with_positive_remainder(found, divisor.value);
  return {times_power_of_two(found.remainder, divisor.exponent), found.quotient};
}

/// Divides the magnitudes, rounding down.
template <class T>
division<T> divide(T x, T y) {
  const T a = abs(x);
  const T b = abs(y);
  if (a < b)
    return {a, 0};
  constexpr T small = is_float<T> ? 0x1p-100 : 0x1p-900;
  constexpr T largest_quotient = 1ULL << bits_in_a_step<T>;
  if (high_word(b) - high_word(small) < high_word(1 / small) - high_word(small) && a < b * largest_quotient)
      [[likely]]
    return with_positive_remainder(division_step(a, b), b);
  return is_finite(a) && b > 0 ? long_division(a, b) : division<T>{not_a_number<T>, 0};
}

template <class T>
T fmod(T x, T y) {
  return copysign(divide(x, y).remainder, x);
}

template <class T>
T remquo(T x, T y, int* quotient) {
  auto [below, count] = divide(x, y);
  const T above = abs(y) - below;
  const bool rounds_up = above < below || (above == below && count % 2 != 0);
  const int last_bits = static_cast<int>((rounds_up ? count + 1 : count) % 8);
  *quotient = is_negative(x) != is_negative(y) ? -last_bits : last_bits;
  const T result = rounds_up ? -above : below;
  return is_negative(x) ? -result : result;
}

template <class T>
T remainder(T x, T y) {
  int ignored = 0;
  return remquo(x, y, &ignored);
}

} // namespace kernelc::detail::math
