#pragma once

#include <cstdint>

namespace kernelc::support {

/// The exact decimal digits of a binary floating-point number, which printing and parsing need to round as
/// the host does. A digit's place is its power of ten.
class decimal {
public:
  /// `mantissa * 2^exponent`, within the range of a double or of the midpoint between two.
  decimal(std::uint64_t mantissa, int exponent);

  [[nodiscard]] unsigned digit(int place) const;
  /// The place of the first digit that is not zero, or 0 for zero.
  [[nodiscard]] int leading_place() const;
  /// The place of the last digit that is not zero, or 0 for zero.
  [[nodiscard]] int trailing_place() const;
  /// Drops the digits below `place`, rounding to the nearest, and a tie to even.
  void round(int place);

private:
  void multiply(std::uint32_t factor);

  // 2^54 * 5^1075 has 768 digits. A limb holds nine.
  std::uint32_t limbs_[88];
  int count_ = 0;
  int lowest_place_ = 0;
};

/// A finite number's magnitude, as `mantissa * 2^exponent`.
struct binary {
  std::uint64_t mantissa;
  int exponent;
};

/// Takes apart the `bits` of a positive IEEE number.
inline binary unpack(std::uint64_t bits, int fraction_bits, int bias) {
  const std::uint64_t hidden = std::uint64_t{1} << fraction_bits;
  const auto biased = static_cast<int>(bits >> fraction_bits);
  if (biased == 0)
    return {bits, 1 - bias - fraction_bits};
  return {bits % hidden + hidden, biased - bias - fraction_bits};
}

} // namespace kernelc::support
