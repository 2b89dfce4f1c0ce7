// What all of the math library's functions are made of: the bits of a number, polynomials, and quotients and
// roots that leave out IEEE 754's special cases. Nothing here may be contracted or reordered by the compiler.
#pragma once

#include "coefficients.hpp"
#include "hardware.hpp"

namespace kernelc::detail::math {

template <class T>
struct format;

template <>
struct format<float> {
  using word = __UINT32_TYPE__;
  using signed_word = __INT32_TYPE__;
  using double_word = __UINT64_TYPE__;
  static constexpr int digits = 24;
  static constexpr int bias = 127;
  static constexpr int exponent_shift = 23; ///< Within the high word.
  static constexpr float smallest_normal = 0x1p-126F;
};

template <>
struct format<double> {
  using word = __UINT64_TYPE__;
  using signed_word = __INT64_TYPE__;
  using double_word = __uint128_t;
  static constexpr int digits = 53;
  static constexpr int bias = 1023;
  static constexpr int exponent_shift = 20;
  static constexpr double smallest_normal = 0x1p-1022;
};

template <class T>
constexpr bool is_float = sizeof(T) == sizeof(float);
template <class T>
constexpr T infinity = __builtin_inff();
template <class T>
constexpr T not_a_number = __builtin_nanf("");

/// An unevaluated sum, with about twice the digits of T.
template <class T>
struct extended {
  T high, low;
};

template <class T>
T fma(T a, decltype(a) b, decltype(a) c) {
  return __builtin_elementwise_fma(a, b, c);
}

template <class T>
T abs(T x) {
  return __builtin_elementwise_abs(x);
}

inline unsigned magnitude_of(int n) { return n < 0 ? -static_cast<unsigned>(n) : n; }

template <class T>
T copysign(T magnitude, decltype(magnitude) sign) {
  return __builtin_elementwise_copysign(magnitude, sign);
}

template <class T>
T rint(T x) {
  return __builtin_elementwise_rint(x);
}

template <class T>
bool is_finite(T x) {
  return abs(x) < infinity<T>;
}

/// Exact if `|larger| >= |smaller|`.
template <class T>
extended<T> exact_sum(T larger, T smaller) {
  const T sum = larger + smaller;
  return {sum, (larger - sum) + smaller};
}

template <class T>
extended<T> exact_product(T a, T b) {
  const T product = a * b;
  return {product, fma(a, b, -product)};
}

template <class T, int Terms>
T polynomial(T x, const T (&coefficients)[Terms]) {
  T sum = coefficients[Terms - 1];
#pragma unroll
  for (int i = Terms - 2; i >= 0; --i)
    sum = fma(sum, x, coefficients[i]);
  return sum;
}

/// x + x^3 P(x^2), given x^2.
template <class T, int Terms>
T odd_polynomial(T x, T square, const T (&coefficients)[Terms]) {
  return fma(polynomial(square, coefficients) * square, x, x);
}

// Bits. The high word holds the sign, the exponent and the first digits; of a float, it is the whole.

template <class T>
constexpr format<T>::word bits_of(T x) {
  return __builtin_bit_cast(typename format<T>::word, x);
}

template <class T>
constexpr unsigned high_word(T x) {
  if constexpr (is_float<T>)
    return bits_of(x);
  else
    return __builtin_constant_p(x) ? bits_of(x) >> 32 : hardware::high_word(x);
}

template <class T>
T with_high_word(T x, unsigned high) {
  if constexpr (is_float<T>)
    return __builtin_bit_cast(float, high);
  else
    return hardware::from_words(hardware::low_word(x), high);
}

template <class T>
bool is_negative(T x) {
  return static_cast<int>(high_word(x)) < 0;
}

template <class T>
bool is_positive_normal(T x) {
  constexpr unsigned first = 1U << format<T>::exponent_shift;
  return high_word(x) - first < 2 * format<T>::bias * first;
}

/// `|x| < limit`, for a constant limit of few digits. High words are ordered as floats too, which spares the
/// slower unit for doubles.
template <class T>
bool is_within(T x, decltype(x) limit) {
  return abs(__builtin_bit_cast(float, high_word(x))) < __builtin_bit_cast(float, high_word(limit));
}

/// About the smaller of a positive `x` and a constant `limit`, which it also is for a NaN.
template <class T>
T limited(T x, decltype(x) limit) {
  return with_high_word(x, __builtin_elementwise_min(high_word(x), high_word(limit)));
}

/// x 2^n, if both that and x are normal.
template <class T>
T add_to_exponent(T x, int n) {
  return with_high_word(x, high_word(x) + (static_cast<unsigned>(n) << format<T>::exponent_shift));
}

template <class T>
T power_of_two(int n) {
  const unsigned high = static_cast<unsigned>(n + format<T>::bias) << format<T>::exponent_shift;
  if constexpr (is_float<T>)
    return __builtin_bit_cast(float, high);
  else
    return hardware::from_words(0, high);
}

/// x 2^n, which may overflow or be subnormal, for x near 1 and n within twice the range of exponents.
template <class T>
T times_power_of_two(T x, int n) {
  return x * power_of_two<T>(n >> 1) * power_of_two<T>(n - (n >> 1));
}

/// Of a positive normal number.
template <class T>
int exponent_of(T x) {
  return static_cast<int>(high_word(x) >> format<T>::exponent_shift) - format<T>::bias;
}

template <class T>
struct scaled {
  T value;
  int exponent;
};

/// A positive finite x as value 2^exponent, with the value in [1, 2).
template <class T>
scaled<T> normalize(T x) {
  const bool is_subnormal = x < format<T>::smallest_normal;
  const T normal = is_subnormal ? x * T(0x1p60) : x;
  const int exponent = exponent_of(normal);
  return {add_to_exponent(normal, -exponent), is_subnormal ? exponent - 60 : exponent};
}

template <class T>
struct integer {
  T value;
  int low_bits;
};

/// A sum with this has no digits left for a fraction, and its last bits are the other term in two's
/// complement.
template <class T>
constexpr T rounder = is_float<T> ? 0x1.8p23 : 0x1.8p52;

/// The integer nearest to a b, which must be below 2^(digits - 2). Conversion instructions are much slower.
template <class T>
integer<T> nearest_integer(T a, decltype(a) b) {
  const T sum = fma(a, b, rounder<T>);
  if constexpr (is_float<T>)
    return {sum - rounder<T>, static_cast<int>(bits_of(sum) - bits_of(rounder<T>))};
  else
    return {sum - rounder<T>, static_cast<int>(hardware::low_word(sum))};
}

// In the following, a divisor and its reciprocal must be normal.

/// 1 / x to about an ulp.
template <class T>
T reciprocal(T x) {
  const T guess = hardware::reciprocal(x);
  if constexpr (is_float<T>)
    return guess;
  const T error = fma(-x, guess, 1);
  return fma(fma(error, error, error), guess, guess);
}

/// 1 / x to more than half of the digits, which is enough for a quotient that is then corrected.
template <class T>
T rough_reciprocal(T x) {
  const T guess = hardware::reciprocal(x);
  return is_float<T> ? guess : fma(fma(-x, guess, 1), guess, guess);
}

/// a / b to little more than half an ulp.
template <class T>
T quotient(T a, decltype(a) b) {
  const T inverse = rough_reciprocal(b);
  const T guess = a * inverse;
  return fma(fma(-guess, b, a), inverse, guess);
}

/// The square root of a normal x to little more than half an ulp, given the hardware's guess at its
/// reciprocal.
template <class T>
T refine_root(T x, T inverse) {
  const T half_inverse = T(0.5) * inverse;
  T root = x * inverse;
  for (int step = 0; step < (is_float<T> ? 1 : 2); ++step)
    root = fma(fma(-root, root, x), half_inverse, root);
  return root;
}

template <class T>
T root(T x) {
  return refine_root(x, hardware::reciprocal_root(x));
}

/// 1 / sqrt(x) of a normal x, to about an ulp.
template <class T>
T reciprocal_root(T x) {
  const T guess = hardware::reciprocal_root(x);
  const T error = fma(-x * guess, guess, 1);
  return fma(guess * error, is_float<T> ? T(0.5) : fma(error, 0.375, 0.5), guess);
}

/// For an x that is zero or far from subnormal.
template <class T>
T root_or_zero(T x) {
  return refine_root(x, hardware::reciprocal_root(x + format<T>::smallest_normal));
}

} // namespace kernelc::detail::math
