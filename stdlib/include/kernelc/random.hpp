// Random numbers that need no stored state: each thread makes its own generator from a seed and its index.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

namespace kernelc {

/// Philox4x32-10, as a standard random bit generator. Each choice of the three numbers gives an independent
/// sequence, the same on the host and on every device, and making one costs nothing.
class philox {
public:
  using result_type = std::uint32_t;

  /// `stream` is typically a thread's or an element's index, and `run` the number of the launch.
  constexpr explicit philox(std::uint64_t seed, std::uint64_t stream = 0, std::uint64_t run = 0) noexcept
      : key_(seed ^ (run >> 32) * run_spread), counter_{0, low(run), low(stream), low(stream >> 32)} {}

  static constexpr result_type min() noexcept { return 0; }
  static constexpr result_type max() noexcept { return ~result_type{0}; }

  /// The sequence repeats after 2^34 numbers.
  constexpr result_type operator()() noexcept {
    if (left_ == 0) {
      ready_ = encrypt(counter_, key_);
      ++counter_[0];
      left_ = 4;
    }
    // Shifted rather than indexed, which keeps the words in registers.
    const result_type next = ready_[0];
    ready_ = {ready_[1], ready_[2], ready_[3], 0};
    --left_;
    return next;
  }

  /// In [0, 1).
  template <std::floating_point T = float>
  constexpr T uniform() noexcept {
    constexpr int digits = std::numeric_limits<T>::digits;
    static_assert(digits < 64, "kernelc: philox makes floats and doubles");
    constexpr T unit = T{1} / static_cast<T>(std::uint64_t{1} << digits);
    const std::uint32_t first = (*this)();
    if constexpr (digits <= 32)
      return static_cast<T>(first >> (32 - digits)) * unit;
    else
      return static_cast<T>((std::uint64_t{first} << 32 | (*this)()) >> (64 - digits)) * unit;
  }

  /// With mean 0 and variance 1. Its last bits depend on the device's math library.
  template <std::floating_point T = float>
  T normal() noexcept {
    const T radius = std::sqrt(-2 * std::log(1 - uniform<T>()));
    return radius * std::cos(2 * std::numbers::pi_v<T> * uniform<T>());
  }

private:
  using block = std::array<std::uint32_t, 4>;

  /// The function under the generator: four words for each counter and key.
  static constexpr block encrypt(block words, std::uint64_t key) noexcept {
    std::uint32_t key_low = low(key);
    std::uint32_t key_high = low(key >> 32);
    for (int round = 0; round < 10; ++round, key_low += 0x9E3779B9, key_high += 0xBB67AE85) {
      const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
      const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
      words = {low(second >> 32) ^ words[1] ^ key_low, low(second), low(first >> 32) ^ words[3] ^ key_high,
               low(first)};
    }
    return words;
  }

  static constexpr std::uint32_t low(std::uint64_t value) noexcept {
    return static_cast<std::uint32_t>(value);
  }

  /// The counter has no room for the upper half of `run`, which changes the key instead.
  static constexpr std::uint64_t run_spread = 0x9E3779B97F4A7C15;

  std::uint64_t key_;
  block counter_;
  block ready_{};
  int left_ = 0;
};

} // namespace kernelc
