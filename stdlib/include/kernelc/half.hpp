// The two floating-point types of 16 bits, `half` and `bfloat16`, for host and device code. Each is a class
// around an integer, so every compiler lays it out, passes it and mangles it alike.
#pragma once

#include <kernelc/detail/float16_bits.hpp>

#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace kernelc {
namespace detail {

/// All that `half` and `bfloat16` have. `Number` is the one of them that derives from this.
template <class Number, int FractionBits>
class float16 {
public:
  /// Uninitialised, as a `float` is. `half{}` is zero.
  float16() = default;

  // Each of these rounds once, to the nearest value, and ties to the even one.
  // NOLINTBEGIN(google-explicit-constructor): they convert as the built-in numbers do.
  constexpr float16(float value) noexcept : bits_(narrow(value)) {}
  constexpr float16(double value) noexcept : bits_(narrow(value)) {}
  template <std::integral Integer>
  constexpr float16(Integer value) noexcept : bits_(narrow(to_float_rounding_to_odd(value))) {}
  template <class Other, int OtherBits>
  constexpr explicit float16(float16<Other, OtherBits> other) noexcept : float16(static_cast<float>(other)) {}

  /// Exact. Comparisons, `<cmath>` and arithmetic with other types all go through it.
  constexpr operator float() const noexcept {
    return is_half ? __kernelc_half_to_float(bits_) : __kernelc_bfloat16_to_float(bits_);
  }
  // NOLINTEND(google-explicit-constructor)

  static constexpr Number from_bits(std::uint16_t bits) noexcept { return std::bit_cast<Number>(bits); }
  [[nodiscard]] constexpr std::uint16_t bits() const noexcept { return bits_; }

  // A `float` has more than twice the digits, so rounding its result again gives the nearest value. The
  // optimiser knows that too, and picks the 16-bit instruction. As templates, these take no `float` operand.
  template <std::same_as<Number> T>
  friend constexpr Number operator+(T a, T b) noexcept {
    return static_cast<float>(a) + static_cast<float>(b);
  }
  template <std::same_as<Number> T>
  friend constexpr Number operator-(T a, T b) noexcept {
    return static_cast<float>(a) - static_cast<float>(b);
  }
  template <std::same_as<Number> T>
  friend constexpr Number operator*(T a, T b) noexcept {
    return static_cast<float>(a) * static_cast<float>(b);
  }
  template <std::same_as<Number> T>
  friend constexpr Number operator/(T a, T b) noexcept {
    return static_cast<float>(a) / static_cast<float>(b);
  }
  friend constexpr Number operator+(Number a) noexcept { return a; }
  friend constexpr Number operator-(Number a) noexcept { return -static_cast<float>(a); }

  template <std::convertible_to<float> T>
  friend constexpr Number& operator+=(Number& a, T b) noexcept {
    return a = a + b;
  }
  template <std::convertible_to<float> T>
  friend constexpr Number& operator-=(Number& a, T b) noexcept {
    return a = a - b;
  }
  template <std::convertible_to<float> T>
  friend constexpr Number& operator*=(Number& a, T b) noexcept {
    return a = a * b;
  }
  template <std::convertible_to<float> T>
  friend constexpr Number& operator/=(Number& a, T b) noexcept {
    return a = a / b;
  }
  friend constexpr Number& operator++(Number& a) noexcept { return a += 1; }
  friend constexpr Number& operator--(Number& a) noexcept { return a -= 1; }
  friend constexpr Number operator++(Number& a, int) noexcept {
    const Number old = a;
    ++a;
    return old;
  }
  friend constexpr Number operator--(Number& a, int) noexcept {
    const Number old = a;
    --a;
    return old;
  }

private:
  friend Number;

  static constexpr bool is_half = FractionBits == half_fraction_bits;

  static constexpr std::uint16_t narrow(float value) noexcept {
    return is_half ? __kernelc_float_to_half(value) : __kernelc_float_to_bfloat16(value);
  }
  static constexpr std::uint16_t narrow(double value) noexcept {
    return is_half ? __kernelc_double_to_half(value) : __kernelc_double_to_bfloat16(value);
  }

  std::uint16_t bits_;
};

/// What `std::numeric_limits` says of both types. The rest is as for `float`.
template <class Number, int FractionBits>
struct float16_limits : std::numeric_limits<float> {
  static constexpr int digits = FractionBits + 1;
  static constexpr int max_exponent = float_format<std::uint16_t, FractionBits>::bias + 1;
  static constexpr int min_exponent = 3 - max_exponent;

  static constexpr Number denorm_min() noexcept { return Number::from_bits(1); }
  static constexpr Number min() noexcept { return Number::from_bits(1 << FractionBits); }
  static constexpr Number max() noexcept { return Number::from_bits(infinity().bits() - 1); }
  static constexpr Number lowest() noexcept { return -max(); }
  static constexpr Number epsilon() noexcept { return 1.0F / (1 << FractionBits); }
  static constexpr Number round_error() noexcept { return 0.5F; }
  static constexpr Number infinity() noexcept { return std::numeric_limits<float>::infinity(); }
  // NOLINTBEGIN(readability-identifier-naming): the standard's names.
  static constexpr Number quiet_NaN() noexcept {
    return Number::from_bits(infinity().bits() | 1 << (FractionBits - 1));
  }
  static constexpr Number signaling_NaN() noexcept {
    return Number::from_bits(infinity().bits() | 1 << (FractionBits - 2));
  }
  // NOLINTEND(readability-identifier-naming)
};

} // namespace detail

/// IEEE 754's binary16: 11 significant bits, and values up to 65504.
struct half : detail::float16<half, detail::half_fraction_bits> {
  using float16::float16;
  half() = default;

  // A volatile one can be read and written. As templates, these leave the type trivial.
  template <std::same_as<volatile half> T>
  half(T& other) noexcept : half(from_bits(other.bits_)) {} // NOLINT(google-explicit-constructor)
  template <std::same_as<half> T>
  void operator=(T value) volatile noexcept { // NOLINT(misc-unconventional-assign-operator)
    bits_ = value.bits_;
  }
};

/// The upper half of a `float`: 8 significant bits, and the same range.
struct bfloat16 : detail::float16<bfloat16, detail::bfloat16_fraction_bits> {
  using float16::float16;
  bfloat16() = default;

  // A volatile one can be read and written. As templates, these leave the type trivial.
  template <std::same_as<volatile bfloat16> T>
  bfloat16(T& other) noexcept : bfloat16(from_bits(other.bits_)) {} // NOLINT(google-explicit-constructor)
  template <std::same_as<bfloat16> T>
  void operator=(T value) volatile noexcept { // NOLINT(misc-unconventional-assign-operator)
    bits_ = value.bits_;
  }
};

} // namespace kernelc

template <>
struct std::numeric_limits<kernelc::half>
    : kernelc::detail::float16_limits<kernelc::half, kernelc::detail::half_fraction_bits> {
  static constexpr int digits10 = 3;
  static constexpr int max_digits10 = 5;
  static constexpr int min_exponent10 = -4;
  static constexpr int max_exponent10 = 4;
};

template <>
struct std::numeric_limits<kernelc::bfloat16>
    : kernelc::detail::float16_limits<kernelc::bfloat16, kernelc::detail::bfloat16_fraction_bits> {
  static constexpr bool is_iec559 = false;
  static constexpr int digits10 = 2;
  static constexpr int max_digits10 = 4;
};
