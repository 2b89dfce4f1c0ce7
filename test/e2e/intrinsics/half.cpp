// `half` and `bfloat16` round as the compiler's own types do, on the host and on the device.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>

#include <array>
#include <cmath>
#include <vector>

namespace gpu = kernelc;
using gpu::bfloat16;
using gpu::half;

static_assert(sizeof(half) == 2 && std::is_trivial_v<half> && std::is_standard_layout_v<half>);
static_assert(sizeof(bfloat16) == 2 && std::is_trivial_v<bfloat16>);
static_assert(std::is_same_v<decltype(half{} * half{}), half>);
static_assert(std::is_same_v<decltype(-half{}), half>);
static_assert(std::is_same_v<decltype(half{} * 2), float> && std::is_same_v<decltype(1.0 + half{}), double>);
static_assert(std::is_same_v<decltype(half{} + bfloat16{}), float> && !std::is_convertible_v<half, bfloat16>);
static_assert(half(1.5F).bits() == 0x3e00 && bfloat16(half(-3)).bits() == 0xc040 && half(0).bits() == 0);
static_assert(half(2) < half(3) && half(2) == 2 && (half(1) <=> half(0.5)) > 0);
// Rounding these to a `float` first would make ties of them.
static_assert(bfloat16((1LL << 40) + (1LL << 32) + 1) == 0x1.02p40F && bfloat16(-0x40400001) == -0x1.02p30F);
static_assert(half(1 + 0x1p-11 + 0x1p-40) == 1 + 0x1p-10F && bfloat16(~0ULL) == 0x1p64F);

using half_limits = std::numeric_limits<half>;
using bfloat_limits = std::numeric_limits<bfloat16>;
static_assert(half_limits::max() == 65504 && half_limits::lowest() == -65504 &&
              half_limits::min() == 0x1p-14);
static_assert(half_limits::denorm_min() == 0x1p-24 && half_limits::epsilon() == 0x1p-10);
static_assert(half_limits::min_exponent == -13 && half_limits::max_exponent == 16);
static_assert(bfloat_limits::max() == 0x1.fep127 && bfloat_limits::min_exponent == -125);
static_assert(half_limits::quiet_NaN().bits() == 0x7e00 && bfloat_limits::infinity().bits() == 0x7f80);

template <class T>
std::uint16_t bits_of(T value) {
  return std::isnan(static_cast<float>(value)) ? 0x7fff : std::bit_cast<std::uint16_t>(value);
}

using results = std::array<std::uint16_t, 14>;

/// Operations on the value that has these bits, and conversions from around the tie just above it.
template <class T>
results compute(unsigned bits) {
  const auto from_bits = [](unsigned low) { return std::bit_cast<T>(static_cast<std::uint16_t>(low)); };
  const T a = from_bits(bits);
  const T b = from_bits(bits * 40503 + 1);
  const double tie = (double{static_cast<float>(a)} + static_cast<float>(from_bits(bits + 1))) / 2;
  const auto tie_bits = std::bit_cast<unsigned>(static_cast<float>(tie));
  const auto near_tie = [&](int step) {
    return std::isfinite(tie) ? std::bit_cast<float>(tie_bits + step) : 0;
  };
  return {bits_of<T>(a + b),
          bits_of<T>(a - b),
          bits_of<T>(a * b),
          bits_of<T>(a / b),
          bits_of<T>(-a),
          static_cast<std::uint16_t>((a < b) + 2 * (a == b) + 4 * (a >= b)),
          bits_of(static_cast<T>(near_tie(-1))),
          bits_of(static_cast<T>(near_tie(0))),
          bits_of(static_cast<T>(near_tie(1))),
          bits_of(static_cast<T>(std::bit_cast<float>(bits * 2654435761U))),
          bits_of(static_cast<T>(tie)),
          bits_of(static_cast<T>(tie * (1 + 0x1p-40))),
          bits_of(static_cast<T>(tie * (1 - 0x1p-40))),
          bits_of(static_cast<T>(static_cast<int>(bits * 3) - 70000))};
}

template <class T>
[[kernel]] void compute_all(std::vector<results>& out) {
  out[gpu::global_id()] = compute<T>(gpu::global_id());
}

template <class T, class Builtin>
void check_every_value() {
  std::vector<results> on_device(1 << 16);
  gpu::launch(compute_all<T>, gpu::cover(on_device.size()), on_device);
  int wrong_on_host = 0;
  int wrong_on_device = 0;
  for (unsigned bits = 0; bits < on_device.size(); ++bits) {
    const results expected = compute<Builtin>(bits);
    wrong_on_host += compute<T>(bits) != expected;
    wrong_on_device += on_device[bits] != expected;
  }
  CHECK_EQ(wrong_on_host, 0);
  CHECK_EQ(wrong_on_device, 0);
}

[[kernel]] void update(half by_value, bfloat16& x) {
  x += by_value;
  x *= 2;
  x -= x++ / bfloat16(4);
  x = std::sqrt(x + 1.0F);
}

int main() {
  check_every_value<half, _Float16>();
  check_every_value<bfloat16, __bf16>();
  bfloat16 x = 1.5F;
  gpu::launch(update, gpu::config{1, 1}, half(8.5), x);
  CHECK_EQ(float{x}, 4.125F);

  volatile bfloat16 first = x, second = 0;
  second = first;
  first = bfloat16(2);
  x = second;
  CHECK_EQ(float{x + bfloat16(first)}, 6.125F);
}
