// Storing the low bits of a floating-point result stores those bits, and not its value as an integer.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>

#include <bit>
#include <cstdint>

namespace gpu = kernelc;

struct [[gnu::packed]] unaligned {
  char before;
  float single;
  double twice;

  bool operator==(const unaligned& other) const { return single == other.single && twice == other.twice; }
};

struct results {
  std::uint32_t word_of_double;
  std::uint16_t short_of_double, short_of_float;
  std::uint8_t byte_of_double, byte_of_float, byte_of_half, byte_of_bfloat;
  unaligned whole;

  bool operator==(const results&) const = default;
};

void compute(double d, float f, gpu::half h, volatile results& out) {
  out.word_of_double = std::bit_cast<std::uint64_t>(d * d);
  out.short_of_double = std::bit_cast<std::uint64_t>(d * 3);
  out.byte_of_double = std::bit_cast<std::uint64_t>(d + 5);
  out.short_of_float = std::bit_cast<std::uint32_t>(f * f);
  out.byte_of_float = std::bit_cast<std::uint32_t>(f + 5);
  out.byte_of_half = (h * h).bits();
  out.byte_of_bfloat = gpu::bfloat16(f).bits();
  out.whole.single = f * 7;
  out.whole.twice = d * 7;
}

[[kernel]] void on_device(double d, float f, gpu::half h, results& out) { compute(d, f, h, out); }

int main() {
  results expected{}, found{};
  compute(1.234567, 7.654321F, 3.21F, expected);
  gpu::launch(on_device, {}, 1.234567, 7.654321F, 3.21F, found);
  CHECK(found == expected);
}
