// Exponentials. Each takes the nearest power of two out of its result, and approximates what is left near 1.
#pragma once

#include "arithmetic.hpp"

namespace kernelc::detail::math {

/// 2^exponent (1 + head + tail), in which the head has no rounding error and the tail is much smaller.
template <class T>
struct exponential {
  int exponent;
  T head, tail;

  /// 1 + head + tail, with hardly more error than its one rounding.
  T significand() const {
    const auto [high, low] = exact_sum(T(1), head);
    return high + (low + tail);
  }

  /// The whole less 1, if the power of two is normal.
  T minus_one() const {
    const T scale = power_of_two<T>(exponent);
    return fma(scale, tail, fma(scale, head, scale - 1));
  }
};

template <class T, int Terms>
exponential<T> split_exp(extended<T> x, const T (&coefficients)[Terms]) {
  using c = constants<T>;
  const auto [n, exponent] = nearest_integer(x.high, c::log2_e[0]);
  const T head = fma(n, -c::ln2[0], x.high);
  const T rest = fma(n, -c::ln2[1], x.low);
  const T reduced = head + rest;
  return {exponent, head, fma(reduced * reduced, polynomial(reduced, coefficients), rest)};
}

template <class T>
exponential<T> split_exp(extended<T> x) {
  return split_exp(x, constants<T>::exp);
}

/// e^x - 1, where e^x is normal.
template <class T>
T moderate_expm1(T x) {
  // Adding -0 changes nothing, so the compiler leaves it out.
  return split_exp<T>({x, -T(0)}, constants<T>::expm1).minus_one();
}

/// Puts together an exponential of `x` that doubles whenever `x` grows by `doubling`. The parts may be
/// anything where `x` is so large that the result is zero or infinite.
template <class T>
T assemble_exp(T significand, int exponent, T x, T doubling) {
  if (is_within(x, (format<T>::bias - 3) * doubling)) [[likely]]
    return add_to_exponent(significand, exponent);
  if (is_within(x, format<T>::bias * T(1.5) * doubling))
    return times_power_of_two(significand, exponent);
  return x < 0 ? 0 : x + infinity<T>;
}

/// 2^(x factor + offset), for an offset that is 0, or -1 with a positive x. The power of two that is taken
/// out stays normal, so overflow, underflow and NaNs all come about in the hardware's part and the last
/// product.
inline float exp2_of_product(float x, const float (&factor)[2], int offset = 0) {
  constexpr float origin = rounder<float> + format<float>::bias;
  // The exponent is kept within [-126, 127] as a fraction of that range.
  const float fraction = hardware::saturate(fma(x, factor[0] / 253, 126.0F / 253));
  const float biased = fma(fraction, 253, origin - 126);
  const float rest = fma(x, factor[1], fma(x, factor[0], origin - biased));
  return hardware::exp2(rest) *
         __builtin_bit_cast(float, (bits_of(biased) + offset) << format<float>::exponent_shift);
}

/// The value and exponent for which e^x = e^value 2^exponent, with the value near zero.
inline scaled<double> reduce_exponent(double x) {
  using c = constants<double>;
  const auto [n, exponent] = nearest_integer(x, c::log2_e[0]);
  return {fma(n, -c::ln2[1], fma(n, -c::ln2[0], x)), exponent};
}

inline double exp_near_zero(double x) { return fma(fma(polynomial(x, constants<double>::exp), x, 1), x, 1); }

/// e^x 2^offset, for an offset that is 0, or -1 with a positive x.
template <class T>
T scaled_exp(T x, int offset) {
  using c = constants<T>;
  if constexpr (is_float<T>) {
    return exp2_of_product(x, c::log2_e, offset);
  } else {
    const auto [rest, exponent] = reduce_exponent(x);
    return assemble_exp(exp_near_zero(rest), exponent + offset, x, c::ln2[0]);
  }
}

template <class T>
T exp(T x) {
  return scaled_exp(x, 0);
}

template <class T>
T exp2(T x) {
  if constexpr (is_float<T>) {
    // The hardware would flush a subnormal result, so that is made as a square.
    const bool is_subnormal = x < -126;
    const T power = hardware::exp2(is_subnormal ? x / 2 : x);
    return is_subnormal ? power * power : power;
  } else {
    const auto [n, exponent] = nearest_integer(x, 1);
    const T reduced = x - n;
    return assemble_exp(fma(polynomial(reduced, constants<T>::exp2), reduced, 1), exponent, x, T(1));
  }
}

template <class T>
T exp10(T x) {
  using c = constants<T>;
  if constexpr (is_float<T>) {
    return exp2_of_product(x, c::log2_10);
  } else {
    const auto [n, exponent] = nearest_integer(x, c::log2_10[0]);
    const T reduced = fma(n, -c::log10_2[1], fma(n, -c::log10_2[0], x));
    const T natural = fma(reduced, c::ln10[0], reduced * c::ln10[1]);
    return assemble_exp(exp_near_zero(natural), exponent, x, c::log10_2[0]);
  }
}

template <class T>
T expm1(T x) {
  if (is_within(x, is_float<T> ? 87 : 708)) [[likely]]
    return copysign(moderate_expm1(x), x);
  return exp(x) - 1;
}

} // namespace kernelc::detail::math
