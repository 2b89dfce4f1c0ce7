// Floating-point operations that round in a chosen direction, for where no GPU's instruction does it. Each
// works out its result in a 128-bit integer, and rounds that once. They are too long to be worth inlining.
#pragma once

#include <kernelc/detail/float16_bits.hpp>

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace kernelc::detail::cuda {

/// Named as CUDA's suffixes: to the nearest, toward zero, up and down.
enum class rounding : std::uint8_t { rn, rz, ru, rd };

/// `magnitude * 2^exponent`. Where digits have been lost, the last one is set, and lies below those that
/// rounding keeps.
struct wide_number {
  bool is_negative = false;
  __uint128_t magnitude = 0;
  int exponent = 0;

  [[nodiscard]] int digits() const { return 128 - __builtin_clzg(magnitude, 128); }

  /// The same number with another exponent. The magnitude must not overflow.
  [[nodiscard]] wide_number with_exponent(int wanted) const {
    if (wanted <= exponent)
      return {is_negative, magnitude << (exponent - wanted), wanted};
    const int dropped = wanted - exponent;
    const __uint128_t kept = dropped < 128 ? magnitude >> dropped : 0;
    const bool loses = dropped < 128 ? kept << dropped != magnitude : magnitude != 0;
    return {is_negative, kept | __uint128_t{loses}, wanted};
  }
  [[nodiscard]] wide_number with_digits(int wanted) const {
    return with_exponent(exponent + digits() - wanted);
  }
};

inline bool is_finite_and_nonzero(double x) { return __builtin_isfinite(x) && x != 0; }

/// `x` is finite.
inline wide_number widen(double x) {
  using format = format_of<double>;
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const int biased = static_cast<int>((bits & ~format::sign) >> format::fraction_bits);
  return {bits >= format::sign, bits % format::leading_one + (biased != 0 ? format::leading_one : 0),
          (biased != 0 ? biased : 1) - format::bias - format::fraction_bits};
}

template <class Float>
[[gnu::noinline]] Float round_to(wide_number x, rounding mode) {
  using format = format_of<Float>;
  using bits = typename format::bits;
  const bits sign = x.is_negative ? format::sign : 0;
  if (x.magnitude == 0)
    return std::bit_cast<Float>(sign);

  // The exponent of the result's last digit. Two more digits tell what lies below that.
  constexpr int least = 1 - format::bias - format::fraction_bits;
  const int unbounded = x.exponent + x.digits() - 1 - format::fraction_bits;
  const int last = unbounded > least ? unbounded : least;
  const __uint128_t digits = x.with_exponent(last - 2).magnitude;
  const bool goes_outward = mode == (x.is_negative ? rounding::rd : rounding::ru);
  const bool increases =
      mode == rounding::rn ? digits % 4 == 3 || digits % 8 == 6 : goes_outward && digits % 4 != 0;

  // The leading one, and any carry, add to the biased exponent.
  const __uint128_t result =
      (static_cast<__uint128_t>(last - least) << format::fraction_bits) + digits / 4 + increases;
  const bits largest = format::infinity - (mode == rounding::rn || goes_outward ? 0 : 1);
  return std::bit_cast<Float>(static_cast<bits>(sign | (result < largest ? result : largest)));
}

/// Between floating types, or from an integer.
template <class Float, class From>
[[gnu::noinline]] Float soft_convert(From x, rounding mode) {
  if constexpr (std::is_integral_v<From>) {
    const __int128_t value = x;
    return round_to<Float>({value < 0, static_cast<__uint128_t>(value < 0 ? -value : value), 0}, mode);
  } else {
    return __builtin_isfinite(x) ? round_to<Float>(widen(x), mode) : static_cast<Float>(x);
  }
}

template <class Float>
[[gnu::noinline]] Float soft_fma(double a, double b, double c, rounding mode) {
  if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c))
    return static_cast<Float>(__builtin_fma(a, b, c));
  const wide_number left = widen(a);
  const wide_number right = widen(b);
  wide_number product = {left.is_negative != right.is_negative, left.magnitude * right.magnitude,
                         left.exponent + right.exponent};
  wide_number addend = widen(c);
  if (product.magnitude != 0 && addend.magnitude != 0) {
    // The larger gets 126 digits. The smaller then loses some only if it is too small to cancel more than
    // one.
    const int top =
        __builtin_elementwise_max(product.exponent + product.digits(), addend.exponent + addend.digits());
    product = product.with_exponent(top - 126);
    addend = addend.with_exponent(top - 126);
  }
  wide_number sum = product.magnitude < addend.magnitude ? addend : product;
  const __uint128_t smaller = product.magnitude < addend.magnitude ? product.magnitude : addend.magnitude;
  if (product.is_negative == addend.is_negative)
    sum.magnitude += smaller;
  else if ((sum.magnitude -= smaller) == 0)
    sum.is_negative = mode == rounding::rd;
  return round_to<Float>(sum, mode);
}

template <class Float>
Float soft_add(Float a, Float b, rounding mode) {
  return soft_fma<Float>(a, 1, b, mode);
}

template <class Float>
Float soft_sub(Float a, Float b, rounding mode) {
  return soft_fma<Float>(b, -1, a, mode);
}

/// Adds the zero that changes no sign in this mode.
template <class Float>
Float soft_mul(Float a, Float b, rounding mode) {
  return soft_fma<Float>(a, b, mode == rounding::rd ? 0.0 : -0.0, mode);
}

template <class Float>
[[gnu::noinline]] Float soft_div(Float a, Float b, rounding mode) {
  if (!is_finite_and_nonzero(a) || !is_finite_and_nonzero(b))
    return a / b;
  const wide_number dividend = widen(a).with_digits(126);
  const wide_number divisor = widen(b);
  const bool is_inexact = dividend.magnitude % divisor.magnitude != 0;
  return round_to<Float>({dividend.is_negative != divisor.is_negative,
                          dividend.magnitude / divisor.magnitude | __uint128_t{is_inexact},
                          dividend.exponent - divisor.exponent},
                         mode);
}

template <class Float>
Float soft_rcp(Float x, rounding mode) {
  return soft_div(Float{1}, x, mode);
}

template <class Float>
[[gnu::noinline]] Float soft_sqrt(Float x, rounding mode) {
  if (!is_finite_and_nonzero(x) || x < 0)
    return static_cast<Float>(__builtin_sqrt(x));
  wide_number square = widen(x).with_digits(125);
  square = square.with_exponent(square.exponent & ~1);
  std::uint64_t root = 0;
  for (std::uint64_t digit = std::uint64_t{1} << 62; digit != 0; digit >>= 1)
    if (__uint128_t{root | digit} * (root | digit) <= square.magnitude)
      root |= digit;
  const bool is_inexact = __uint128_t{root} * root != square.magnitude;
  return round_to<Float>({false, root | std::uint64_t{is_inexact}, square.exponent / 2}, mode);
}

/// As a GPU does it: a value out of range gives the nearest in range, and a NaN gives 0, or only the highest
/// bit where either type has 64.
template <class Integer, class Float>
[[gnu::noinline]] Integer soft_to_integer(Float x, rounding mode) {
  using limits = std::numeric_limits<Integer>;
  if (__builtin_isnan(x))
    return sizeof(Integer) == 8 || sizeof(Float) == 8
               ? static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1))
               : 0;
  const double whole = mode == rounding::rn   ? __builtin_rint(x)
                       : mode == rounding::rz ? __builtin_trunc(x)
                       : mode == rounding::ru ? __builtin_ceil(x)
                                              : __builtin_floor(x);
  if (whole <= static_cast<double>(limits::min()))
    return limits::min();
  return whole >= static_cast<double>(limits::max()) ? limits::max() : static_cast<Integer>(whole);
}

} // namespace kernelc::detail::cuda
