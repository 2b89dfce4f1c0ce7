// Lets the host run kernelc's math library. The GPU's approximations become exact results with noise of about the
// size that the PTX manual allows them.
#pragma once

#include "../../../../stdlib/math/functions.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace kernelc::detail::math::hardware {

/// In [-1, 1], and always the same for one value. It is zero for a power of two, where the hardware is exact.
inline double noise(double value) {
  const std::uint64_t mixed = (std::bit_cast<std::uint64_t>(value) << 12) * 0x9e3779b97f4a7c15;
  return static_cast<double>(static_cast<std::int64_t>(mixed)) * 0x1p-63;
}

template <class T>
T flushed(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T(0), x) : x;
}

inline float approximate(double exact, double error) {
  return flushed(static_cast<float>(exact * (1 + error * noise(exact))));
}

inline double high_part(double x) { return flushed(from_words(0, high_word(x))); }

float exp2(float x) { return approximate(std::exp2(double{flushed(x)}), 0x1.8p-24); }
float reciprocal(float x) { return approximate(1 / double{flushed(x)}, 0x1p-25); }
float reciprocal_root(float x) { return approximate(1 / std::sqrt(double{flushed(x)}), 0x1p-24); }
double reciprocal(double x) { return high_part(1 / high_part(x)); }
double reciprocal_root(double x) { return high_part(1 / std::sqrt(high_part(x))); }

float log2(float x) {
  const double exact = std::log2(double{flushed(x)});
  return static_cast<float>(exact + 0x1p-22 * noise(x));
}

float saturate(float x) { return std::fmin(std::fmax(x, 0.0F), 1.0F); }
unsigned high_word(double x) { return std::bit_cast<std::uint64_t>(x) >> 32; }
unsigned low_word(double x) { return static_cast<unsigned>(std::bit_cast<std::uint64_t>(x)); }
double from_words(unsigned low, unsigned high) {
  return std::bit_cast<double>(std::uint64_t{high} << 32 | low);
}

} // namespace kernelc::detail::math::hardware
