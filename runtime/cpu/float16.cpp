// The CPU device's code calls these to convert 16-bit floats, since baseline x86-64 has no instruction for
// it. They are a compiler's own helpers, but libgcc has those of `half` only from release 12, and those of
// `bfloat16` from 13.
//
// Such a value travels in the low 16 bits of an SSE register. Older compilers have no type for that, so a
// `float` stands in.
#include <kernelc/detail/float16_bits.hpp>

namespace {

using namespace kernelc::detail;

template <int FractionBits, class Float>
float round_into_register(Float value) {
  return std::bit_cast<float>(std::uint32_t{round_to_16_bits<FractionBits>(value)});
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

[[gnu::weak]] float __extendhfsf2(float in_register) {
  return widen_half(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(in_register)));
}
[[gnu::weak]] float __truncsfhf2(float value) { return round_into_register<half_fraction_bits>(value); }
[[gnu::weak]] float __truncdfhf2(double value) { return round_into_register<half_fraction_bits>(value); }
[[gnu::weak]] float __truncsfbf2(float value) { return round_into_register<bfloat16_fraction_bits>(value); }
[[gnu::weak]] float __truncdfbf2(double value) { return round_into_register<bfloat16_fraction_bits>(value); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
