// Logarithms. Each writes its argument as 2^n (1 + f), with 1 + f between the roots of 1/2 and of 2.
//
// A float's log(1 + f) is a polynomial in f. That would be too long for more digits, which come from
// log(1 + f) = 2 atanh(u / 2) with u = f / (1 + f / 2): the series in u is odd, and converges faster.
#pragma once

#include "arithmetic.hpp"

namespace kernelc::detail::math {

enum class base { e, two, ten };

/// The n of a positive normal number.
template <class T>
int nearest_exponent(T x) {
  constexpr T root_of_half = 0.70710678;
  return static_cast<int>(high_word(x) - high_word(root_of_half)) >> format<T>::exponent_shift;
}

/// The logarithm of 2^n (1 + f).
template <base Base, class T>
T log_of_parts(T n, T f) {
  using c = constants<T>;
  // log(1 + f) = f + u w
  T u = f, w;
  if constexpr (is_float<T>) {
    w = f * polynomial(f, c::log);
  } else {
    const T half = T(0.5) * f;
    u = f * reciprocal(1 + half);
    w = fma(u * u, polynomial(u * u, c::log), -half);
  }
  if constexpr (Base == base::two)
    return n + fma(f, c::log2_e[0], fma(u * w, c::log2_e[0], f * c::log2_e[1]));
  if constexpr (Base == base::ten) {
    const T small_terms = fma(u * w, c::log10_e[0], fma(f, c::log10_e[1], n * c::log10_2[1]));
    return fma(n, c::log10_2[0], fma(f, c::log10_e[0], small_terms));
  }
  // As a float, log(2) happens to have five more correct bits than it has digits.
  if constexpr (is_float<T>)
    return fma(n, c::ln2[0], fma(u, w, f));
  return fma(n, c::ln2[0], f + fma(u, w, n * c::ln2[1]));
}

/// The logarithm of x 2^offset, for a positive normal x. It is finite for an infinity.
template <base Base, class T>
T log_of_normal(T x, int offset = 0) {
  const int n = nearest_exponent(x);
  return log_of_parts<Base>(T(n + offset), add_to_exponent(x, -n) - 1);
}

/// The logarithm of what is zero, negative, infinite or a NaN.
template <class T>
T log_of_special(T x) {
  if constexpr (is_float<T>)
    return hardware::log2(x);
  return x == 0 ? -infinity<T> : x < 0 ? not_a_number<T> : x;
}

template <base Base, class T>
T logarithm(T x) {
  if constexpr (is_float<T>) {
    // The hardware knows the special cases. Subnormals are brought close to 1, where its error is too small
    // to show in their logarithms, by a power of two whose own logarithm is nearly a float.
    constexpr int shift = Base == base::ten ? 121 : 123;
    constexpr double log_of_two = Base == base::two   ? 1
                                  : Base == base::ten ? constants<double>::log10_2[0]
                                                      : constants<double>::ln2[0];
    const T unusual = fma(hardware::log2(x * power_of_two<T>(shift)), T(log_of_two), T(-shift * log_of_two));
    const T usual = log_of_normal<Base>(x);
    return is_positive_normal(x) ? usual : unusual;
  } else {
    int offset = 0;
    if (!is_positive_normal(x)) [[unlikely]] {
      if (!(x > 0 && x < infinity<T>))
        return log_of_special(x);
      x *= 0x1p60;
      offset = -60;
    }
    return log_of_normal<Base>(x, offset);
  }
}

template <class T>
T log(T x) {
  return logarithm<base::e>(x);
}

template <class T>
T log2(T x) {
  return logarithm<base::two>(x);
}

template <class T>
T log10(T x) {
  return logarithm<base::ten>(x);
}

/// log((1 + x) 2^offset), for a finite x above -1.
template <class T>
T finite_log1p(T x, int offset = 0) {
  // f = x 2^-n + (2^-n - 1) keeps the digits that 1 + x loses. 2^-n itself might be subnormal.
  const int n = nearest_exponent(1 + x);
  const T f = add_to_exponent(x, -n) + fma(power_of_two<T>(2 - n), 0.25, -1);
  return log_of_parts<base::e>(T(n + offset), f);
}

template <class T>
T log1p(T x) {
  const T usual = copysign(finite_log1p(x), x);
  if (is_positive_normal(1 + x)) [[likely]]
    return usual;
  return log_of_special(1 + x);
}

/// log(x 2^offset) of a positive normal x, with enough extra digits for its exponential to be right whatever
/// it is multiplied by first.
template <class T>
extended<T> precise_log(T x, int offset = 0) {
  using c = constants<T>;
  const int exponent = nearest_exponent(x);
  const T f = add_to_exponent(x, -exponent) - 1;
  const T half = T(0.5) * f;
  const T inverse = reciprocal(1 + half);
  const T u = f * inverse;
  const T u_error = fma(-u, half, f - u) * inverse;

  // u + u^3 / 12 is the high part. The low one gathers its rounding errors, the further terms, and what the
  // error of u does to the series, whose derivative is 1 + u^2 / 4 + u^4 / 16 and so on.
  const auto [square, square_error] = exact_product(u, u);
  const auto [cube, cube_error] = exact_product(square, u);
  const T series = fma(cube, c::twelfth[0], u);
  T low = fma(cube, c::twelfth[0], u - series);
  low = fma(fma(square_error, u, cube_error), c::twelfth[0], low);
  low = fma(u_error, fma(square, is_float<T> ? T(0.25) : fma(square, 0.0625, 0.25), 1), low);
  low = fma(cube, fma(square, polynomial(square, c::precise_log), c::twelfth[1]), low);

  const T n = T(exponent + offset);
  const T high = fma(n, c::ln2[0], series);
  low += fma(n, c::ln2[1], fma(n, c::ln2[0], -high) + series);
  return exact_sum(high, low);
}

} // namespace kernelc::detail::math
