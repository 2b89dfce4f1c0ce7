// The conversions of `half` and `bfloat16`, in the compiler's own types, which become a GPU's instructions.
// They take the place of those in <kernelc/detail/float16_bits.hpp>.
#include <bit>
#include <cstdint>

extern "C" {

float __kernelc_half_to_float(std::uint16_t bits) { return std::bit_cast<_Float16>(bits); }
float __kernelc_bfloat16_to_float(std::uint16_t bits) { return std::bit_cast<__bf16>(bits); }

std::uint16_t __kernelc_float_to_half(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}
std::uint16_t __kernelc_double_to_half(double value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}
std::uint16_t __kernelc_float_to_bfloat16(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<__bf16>(value));
}
std::uint16_t __kernelc_double_to_bfloat16(double value) {
  return std::bit_cast<std::uint16_t>(static_cast<__bf16>(value));
}
}
