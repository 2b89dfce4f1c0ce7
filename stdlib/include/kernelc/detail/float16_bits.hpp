// Conversions between the 16-bit floating-point formats and the wider ones, in integer arithmetic. They serve
// host code and constant expressions. In device code, the support library's definitions of the `__kernelc_`
// functions take their place, and those use the device's instructions.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace kernelc::detail {

inline constexpr int half_fraction_bits = 10;
inline constexpr int bfloat16_fraction_bits = 7;

/// A binary format in IEEE 754's manner: a sign, then a biased exponent, then the fraction.
template <class Bits, int FractionBits>
struct float_format {
  using bits = Bits;
  static constexpr int width = std::numeric_limits<Bits>::digits;
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = (1 << (width - FractionBits - 2)) - 1;
  static constexpr Bits sign = Bits{1} << (width - 1);
  static constexpr Bits leading_one = Bits{1} << FractionBits;
  static constexpr Bits infinity = sign - leading_one;
};

template <class Float>
using format_of = float_format<std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>,
                               std::numeric_limits<Float>::digits - 1>;

/// `value / 2^shift`, to the nearest integer, and ties to the even one.
template <class Bits>
constexpr Bits shift_rounding_to_even(Bits value, int shift) noexcept {
  return (value + (Bits{1} << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

template <int FractionBits, class Float>
constexpr std::uint16_t round_to_16_bits(Float value) noexcept {
  using from = format_of<Float>;
  using to = float_format<std::uint16_t, FractionBits>;
  using bits = typename from::bits;
  const bits magnitude = std::bit_cast<bits>(value) & ~from::sign;
  const bits sign = (std::bit_cast<bits>(value) & from::sign) >> (from::width - to::width);
  if (magnitude > from::infinity)
    return static_cast<std::uint16_t>(sign | to::infinity | to::leading_one >> 1);

  constexpr int dropped = from::fraction_bits - FractionBits;
  constexpr int extra_bias = from::bias - to::bias;
  const int exponent = static_cast<int>(magnitude >> from::fraction_bits) - extra_bias;
  bits rounded = 0;
  if (exponent > 0 || extra_bias == 0) {
    // A carry out of the fraction raises the exponent, as it should.
    rounded = shift_rounding_to_even(magnitude - extra_bias * from::leading_one, dropped);
  } else if (exponent >= -FractionBits) {
    const bits significand = magnitude % from::leading_one + from::leading_one;
    rounded = shift_rounding_to_even(significand, dropped + 1 - exponent);
  }
  return static_cast<std::uint16_t>(sign | (rounded < to::infinity ? rounded : to::infinity));
}

constexpr float widen_half(std::uint16_t bits) noexcept {
  using from = float_format<std::uint16_t, half_fraction_bits>;
  using to = format_of<float>;
  const std::uint32_t magnitude = bits & (from::sign - 1U);
  std::uint32_t wide = magnitude << (to::fraction_bits - from::fraction_bits);
  if (magnitude >= from::infinity)
    wide |= to::infinity;
  else if (magnitude >= from::leading_one)
    wide += (to::bias - from::bias) * to::leading_one;
  else
    wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(wide | (bits >= from::sign ? to::sign : 0));
}

/// Keeps the digits that a `float` has, and sets the last of them if any others are lost. Rounding that to
/// fewer digits gives the same as rounding the integer itself.
template <class Integer>
constexpr float to_float_rounding_to_odd(Integer value) noexcept {
  constexpr int digits = std::numeric_limits<float>::digits;
  if constexpr (std::numeric_limits<Integer>::digits <= digits) {
    return static_cast<float>(value);
  } else {
    using bits = std::make_unsigned_t<Integer>;
    const bool is_positive = value > 0;
    const bits magnitude = is_positive ? static_cast<bits>(value) : 0 - static_cast<bits>(value);
    const bits lost = (bits{1} << std::bit_width(magnitude >> digits)) - 1;
    const auto kept = static_cast<float>((magnitude | ((magnitude & lost) + lost)) & ~lost);
    return is_positive || magnitude == 0 ? kept : -kept;
  }
}

extern "C" {
constexpr float __kernelc_half_to_float(std::uint16_t bits) noexcept { return widen_half(bits); }
constexpr float __kernelc_bfloat16_to_float(std::uint16_t bits) noexcept {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}
constexpr std::uint16_t __kernelc_float_to_half(float value) noexcept {
  return round_to_16_bits<half_fraction_bits>(value);
}
constexpr std::uint16_t __kernelc_double_to_half(double value) noexcept {
  return round_to_16_bits<half_fraction_bits>(value);
}
constexpr std::uint16_t __kernelc_float_to_bfloat16(float value) noexcept {
  return round_to_16_bits<bfloat16_fraction_bits>(value);
}
constexpr std::uint16_t __kernelc_double_to_bfloat16(double value) noexcept {
  return round_to_16_bits<bfloat16_fraction_bits>(value);
}
}

} // namespace kernelc::detail
