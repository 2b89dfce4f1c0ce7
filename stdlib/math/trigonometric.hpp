// The sine, cosine and tangent. Each takes the nearest multiple of pi / 2 from its argument.
#pragma once

#include "arithmetic.hpp"

namespace kernelc::detail::math {

/// quadrant pi / 2 + rest. Only the last two bits of the quadrant count.
template <class T>
struct angle {
  T rest;
  int quadrant;
};

/// Payne and Hanek's method. x is an integer times a power of two, so the early bits of 2 / pi add only whole
/// turns to their product, and the late ones too little to matter. Three words between those are enough.
template <class T>
angle<T> reduce_huge_angle(T x) {
  using c = constants<T>;
  using word = format<T>::word;
  using signed_word = format<T>::signed_word;
  using double_word = format<T>::double_word;
  constexpr int width = 8 * sizeof(word);
  constexpr int fraction_bits = format<T>::digits - 1;
  if (!is_finite(x))
    return {not_a_number<T>, 0};

  constexpr word leading_bit = word{1} << fraction_bits;
  const word significand = (bits_of(x) & (leading_bit - 1)) | leading_bit;
  const unsigned first_bit = exponent_of(abs(x)) - fraction_bits - 2 + width;
  const auto times_word = [&](int index) {
    const word* pair = c::two_over_pi_bits + first_bit / width + index;
    const unsigned shift = first_bit % width;
    return double_word{significand} * (pair[0] << shift | pair[1] >> 1 >> (width - 1 - shift));
  };
  // The number of quadrants in fixed point, with two bits before the point.
  const double_word product = (times_word(0) << width) + times_word(1) + (times_word(2) >> width);

  // Both words are taken as signed, so that a small fraction does not come about by cancellation.
  const auto low = static_cast<signed_word>(product);
  const word high = static_cast<word>(product >> width) + (low < 0 ? 1 : 0);
  const word quadrant = (high + (word{1} << (width - 3))) >> (width - 2);
  const auto fraction = static_cast<signed_word>(high - (quadrant << (width - 2)));
  constexpr T unit = T(1) / T(word{1} << (width - 2));
  const T head = T(fraction);
  const T tail = fma(T(low), unit / 4, T(fraction - static_cast<signed_word>(head)));
  const T rest = fma(head, c::half_pi[0], fma(head, c::half_pi[1], tail * c::half_pi[0])) * unit;
  return x < 0 ? angle<T>{-rest, -static_cast<int>(quadrant)} : angle<T>{rest, static_cast<int>(quadrant)};
}

/// For a double that is too much code to repeat at each use.
[[gnu::noinline, gnu::const]] inline angle<double> reduce_huge_angle(double x) {
  return reduce_huge_angle<double>(x);
}

template <class T>
angle<T> reduce_angle(T x) {
  using c = constants<T>;
  const auto [n, quadrant] = nearest_integer(x, c::two_over_pi);
  const T rest = fma(n, -c::quadrant[2], fma(n, -c::quadrant[1], fma(n, -c::quadrant[0], x)));
  if (is_within(x, is_float<T> ? 0x1p17 : 0x1p40)) [[likely]]
    return {rest, quadrant};
  return reduce_huge_angle(x);
}

template <class T>
T sin_near_zero(T x) {
  // The cube of -0 becomes +0 here, and so the result is -0.
  return fma(polynomial(x * x, constants<T>::sin), fma(x * x, x, 0), x);
}

template <class T>
T cos_near_zero(T x) {
  return fma(polynomial(x * x, constants<T>::cos), x * x, 1);
}

/// Both polynomials cost less than choosing between their coefficients, and the threads of a warp stay
/// together.
template <class T>
T sin_of_reduced(T rest, int quadrant) {
  const T sine = sin_near_zero(rest);
  const T cosine = cos_near_zero(rest);
  const T chosen = (quadrant & 1) != 0 ? cosine : sine;
  return with_high_word(chosen, high_word(chosen) ^ (static_cast<unsigned>(quadrant) & 2) << 30);
}

template <class T>
T sin(T x) {
  const auto [rest, quadrant] = reduce_angle(x);
  return sin_of_reduced(rest, quadrant);
}

template <class T>
T cos(T x) {
  const auto [rest, quadrant] = reduce_angle(x);
  return sin_of_reduced(rest, static_cast<int>(quadrant + 1U));
}

template <class T>
void sincos(T x, T* sine, T* cosine) {
  const auto [rest, quadrant] = reduce_angle(x);
  *sine = sin_of_reduced(rest, quadrant);
  *cosine = sin_of_reduced(rest, static_cast<int>(quadrant + 1U));
}

template <class T>
T tan(T x) {
  const auto [rest, quadrant] = reduce_angle(x);
  const bool is_odd = (quadrant & 1) != 0;
  if constexpr (is_float<T>) {
    const T tangent = odd_polynomial(rest, rest * rest, constants<T>::tan);
    return is_odd ? reciprocal(-tangent) : tangent;
  } else {
    const T sine = sin_near_zero(rest);
    const T cosine = cos_near_zero(rest);
    return copysign(quotient(is_odd ? cosine : sine, is_odd ? sine : cosine), is_odd ? -rest : rest);
  }
}

} // namespace kernelc::detail::math
