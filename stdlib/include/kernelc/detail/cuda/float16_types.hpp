// CUDA's names for `kernelc::half` and `kernelc::bfloat16`, their pairs, and their raw forms.
#pragma once

#include <kernelc/half.hpp>

#include <concepts>

namespace kernelc::detail::cuda {

template <class Number>
struct alignas(4) float16_pair {
  Number x, y;

  float16_pair() = default;
  constexpr float16_pair(Number low, Number high) noexcept : x(low), y(high) {}
};

template <class Number>
struct float16_raw {
  unsigned short x;

  float16_raw() = default;
  constexpr float16_raw(unsigned short bits) noexcept : x(bits) {}
  template <std::same_as<Number> T>
  constexpr float16_raw(T value) noexcept : x(value.bits()) {}
  constexpr operator Number() const noexcept { return Number::from_bits(x); }
};

template <class Number>
struct alignas(4) float16_pair_raw {
  unsigned short x, y;

  float16_pair_raw() = default;
  constexpr float16_pair_raw(unsigned short low, unsigned short high) noexcept : x(low), y(high) {}
  constexpr float16_pair_raw(float16_pair<Number> value) noexcept : x(value.x.bits()), y(value.y.bits()) {}
  constexpr operator float16_pair<Number>() const noexcept {
    return {Number::from_bits(x), Number::from_bits(y)};
  }
};

} // namespace kernelc::detail::cuda

using kernelc::half;
using __half = kernelc::half;
using __nv_half = kernelc::half;
using nv_half = kernelc::half;
using __half2 = kernelc::detail::cuda::float16_pair<__half>;
using half2 = __half2;
using __nv_half2 = __half2;
using nv_half2 = __half2;
using __half_raw = kernelc::detail::cuda::float16_raw<__half>;
using __half2_raw = kernelc::detail::cuda::float16_pair_raw<__half>;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;

using __nv_bfloat16 = kernelc::bfloat16;
using nv_bfloat16 = kernelc::bfloat16;
using __nv_bfloat162 = kernelc::detail::cuda::float16_pair<__nv_bfloat16>;
using nv_bfloat162 = __nv_bfloat162;
using __nv_bfloat16_raw = kernelc::detail::cuda::float16_raw<__nv_bfloat16>;
using __nv_bfloat162_raw = kernelc::detail::cuda::float16_pair_raw<__nv_bfloat16>;
