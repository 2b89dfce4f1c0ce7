#include "decimal.hpp"

namespace kernelc::support {
namespace {

constexpr int limb_digits = 9;
constexpr std::uint32_t limb_base = 1'000'000'000;
constexpr std::uint32_t units[limb_digits] = {1,       10,        100,        1'000,      10'000,
                                              100'000, 1'000'000, 10'000'000, 100'000'000};

} // namespace

[[gnu::noinline]] decimal::decimal(std::uint64_t mantissa, int exponent) {
  for (; mantissa != 0; mantissa /= limb_base)
    limbs_[count_++] = static_cast<std::uint32_t>(mantissa % limb_base);
  // Halving is multiplying by five and moving the point.
  const std::uint32_t prime = exponent < 0 ? 5 : 2;
  lowest_place_ = exponent < 0 ? exponent : 0;
  for (int left = exponent < 0 ? -exponent : exponent; left != 0;) {
    std::uint32_t factor = 1;
    for (; left != 0 && factor < limb_base / prime; --left)
      factor *= prime;
    multiply(factor);
  }
}

void decimal::multiply(std::uint32_t factor) {
  std::uint64_t carry = 0;
  for (int i = 0; i < count_; ++i, carry /= limb_base) {
    carry += std::uint64_t{limbs_[i]} * factor;
    limbs_[i] = static_cast<std::uint32_t>(carry % limb_base);
  }
  if (carry != 0)
    limbs_[count_++] = static_cast<std::uint32_t>(carry);
}

[[gnu::noinline]] unsigned decimal::digit(int place) const {
  const int index = place - lowest_place_;
  if (index < 0 || index >= count_ * limb_digits)
    return 0;
  return limbs_[index / limb_digits] / units[index % limb_digits] % 10;
}

[[gnu::noinline]] int decimal::leading_place() const {
  for (int place = lowest_place_ + count_ * limb_digits - 1; place >= lowest_place_; --place)
    if (digit(place) != 0)
      return place;
  return 0;
}

[[gnu::noinline]] int decimal::trailing_place() const {
  for (int place = lowest_place_; place < lowest_place_ + count_ * limb_digits; ++place)
    if (digit(place) != 0)
      return place;
  return 0;
}

[[gnu::noinline]] void decimal::round(int place) {
  const int index = place - lowest_place_;
  if (index <= 0)
    return;
  const unsigned dropped = digit(place - 1);
  const bool goes_up =
      dropped > 5 || (dropped == 5 && (trailing_place() < place - 1 || digit(place) % 2 != 0));
  int limb = index / limb_digits;
  const std::uint32_t unit = units[index % limb_digits];
  for (int i = 0; i < count_ && i <= limb; ++i)
    limbs_[i] = i < limb ? 0 : limbs_[i] / unit * unit;
  for (std::uint32_t carry = goes_up ? unit : 0; carry != 0; ++limb) {
    if (limb == count_)
      limbs_[count_++] = 0;
    const std::uint32_t sum = limbs_[limb] + carry;
    limbs_[limb] = sum % limb_base;
    carry = sum / limb_base;
  }
}

} // namespace kernelc::support
