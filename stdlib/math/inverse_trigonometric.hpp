// The inverses of the sine, cosine and tangent.
#pragma once

#include "arithmetic.hpp"

namespace kernelc::detail::math {

/// Up to here asin is a polynomial. Beyond, acos(x) = 2 asin(sqrt((1 - x) / 2)) leads back to that.
template <class T>
bool is_small_sine(T x) {
  return is_within(x, 0.5625);
}

/// asin(|x|) for a small sine, and otherwise acos(|x|) / 2.
template <class T>
T reduced_asin(T x) {
  const T half_rest = fma(abs(x), -0.5, 0.5);
  const T half_sine = root_or_zero(half_rest);
  const bool is_small = is_small_sine(x);
  return odd_polynomial(is_small ? abs(x) : half_sine, is_small ? x * x : half_rest, constants<T>::asin);
}

/// A float's two cases share their instructions. A double's root is dear enough to branch around.
template <class T>
bool skips_root(T x) {
  return !is_float<T> && is_small_sine(x);
}

/// quarters pi / 2 + x, for 1 or 2 quarters.
template <class T>
T add_quarter_turns(int quarters, T x) {
  return (x + quarters * constants<T>::half_pi[1]) + quarters * constants<T>::half_pi[0];
}

template <class T>
T asin(T x) {
  using c = constants<T>;
  if (skips_root(x))
    return copysign(odd_polynomial(x, x * x, c::asin), x);
  const T reduced = reduced_asin(x);
  const T large = fma(reduced, -2, c::half_pi[0]) + c::half_pi[1];
  return copysign(is_small_sine(x) ? reduced : large, x);
}

template <class T>
T acos(T x) {
  if (skips_root(x))
    return add_quarter_turns(1, -odd_polynomial(x, x * x, constants<T>::asin));
  const T reduced = copysign(reduced_asin(x), x);
  const T of_small = add_quarter_turns(1, -reduced);
  const T of_large = is_negative(x) ? add_quarter_turns(2, 2 * reduced) : 2 * reduced;
  return is_small_sine(x) ? of_small : of_large;
}

template <class T>
T atan_up_to_one(T x) {
  return odd_polynomial(x, x * x, constants<T>::atan);
}

template <class T>
T atan(T x) {
  const T a = abs(x);
  const bool is_steep = a > 1;
  const T inverse = reciprocal(is_float<T> ? a : limited(a, 0x1p100));
  const T reduced = atan_up_to_one(is_steep ? inverse : a);
  return copysign(is_steep ? (constants<T>::half_pi[0] - reduced) + constants<T>::half_pi[1] : reduced, x);
}

template <class T>
T atan2(T y, T x) {
  const bool is_steep = abs(y) > abs(x);
  const T smaller = is_steep ? abs(x) : abs(y);
  const T larger = is_steep ? abs(y) : abs(x);
  T slope = quotient(smaller, larger);
  // Outside this range, the reciprocal or the correction of the quotient might underflow.
  constexpr T low = is_float<T> ? 0x1p-60 : 0x1p-500;
  if (!(smaller >= low && larger < 1 / low)) [[unlikely]]
    slope = smaller == larger ? T(larger != 0) : smaller / larger;
  const T reduced = atan_up_to_one(slope);
  const T quarters = is_steep ? 1 : is_negative(x) ? 2 : 0;
  return copysign(fma(quarters, constants<T>::half_pi[0], is_steep != is_negative(x) ? -reduced : reduced),
                  y);
}

} // namespace kernelc::detail::math
