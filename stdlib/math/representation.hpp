// The functions that take a number apart, or step from one to another.
#pragma once

#include "arithmetic.hpp"

namespace kernelc::detail::math {

template <class T>
bool has_exponent(T x) {
  return x != 0 && is_finite(x);
}

template <class T>
T frexp(T x, int* exponent) {
  const scaled<T> parts = normalize(abs(x));
  *exponent = has_exponent(x) ? parts.exponent + 1 : 0;
  return has_exponent(x) ? copysign(parts.value / 2, x) : x;
}

/// With glibc's FP_ILOGB0 and FP_ILOGBNAN.
template <class T>
int ilogb(T x) {
  if (has_exponent(x))
    return normalize(abs(x)).exponent;
  return abs(x) == infinity<T> ? __INT_MAX__ : -__INT_MAX__ - 1;
}

template <class T>
T logb(T x) {
  if (has_exponent(x))
    return T(normalize(abs(x)).exponent);
  return x == 0 ? -infinity<T> : abs(x);
}

template <class T>
T modf(T x, T* whole) {
  *whole = __builtin_elementwise_trunc(x);
  return copysign(abs(x) == infinity<T> ? 0 : x - *whole, x);
}

template <class T>
T nextafter(T from, T to) {
  if (!__builtin_islessgreater(from, to))
    return from == to ? to : from + to;
  if (from == 0)
    return copysign(__builtin_bit_cast(T, typename format<T>::word{1}), to);
  return __builtin_bit_cast(T, (from < to) == (from > 0) ? bits_of(from) + 1 : bits_of(from) - 1);
}

template <class T>
T fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

} // namespace kernelc::detail::math
