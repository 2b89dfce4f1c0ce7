// `__expf` and its relatives: the instructions that nvcc gives them. The CPU device computes the accurate
// function, but for the special cases that CUDA documents.
#pragma once

#include <kernelc/detail/cuda/asm.hpp>

#include <math.h>
#include <numbers>

// Unlike kernelc's own, these keep denormals, unless the whole file is compiled for speed.
#ifdef __FAST_MATH__
#define KERNELC_DETAIL_APPROXIMATE(opcode, operands, ...)                                                    \
  kernelc::detail::cuda::compute<float>(opcode ".approx.ftz.f32 %0, " operands ";", __VA_ARGS__)
#else
#define KERNELC_DETAIL_APPROXIMATE(opcode, operands, ...)                                                    \
  kernelc::detail::cuda::compute<float>(opcode ".approx.f32 %0, " operands ";", __VA_ARGS__)
#endif

/// Zero for a `y` whose size lies between 2^126 and 2^128, since its reciprocal is taken for that.
inline float __fdividef(float x, float y) {
  if (kernelc::on_gpu())
    return KERNELC_DETAIL_APPROXIMATE("div", "%1, %2", x, y);
  return __builtin_fabsf(y) > 0x1p126F ? x * __builtin_copysignf(0, y) : x / y;
}

/// Clamps to [0, 1]. A NaN gives 0.
inline float __saturatef(float x) {
  if (kernelc::on_gpu())
    return kernelc::detail::cuda::compute<float>("cvt.sat.f32.f32 %0, %1;", x);
  return x > 0 ? __builtin_fminf(x, 1) : 0;
}

namespace kernelc::detail::cuda {

inline float fast_exp2(float x) { return KERNELC_DETAIL_APPROXIMATE("ex2", "%1", x); }
inline float fast_rsqrt(float x) {
  return on_gpu() ? KERNELC_DETAIL_APPROXIMATE("rsqrt", "%1", x) : static_cast<float>(1 / __builtin_sqrt(x));
}

} // namespace kernelc::detail::cuda

// glibc declares these names in this way, and defines none of them.
extern "C" {

inline float __expf(float x) noexcept {
  return kernelc::on_gpu() ? kernelc::detail::cuda::fast_exp2(x * std::numbers::log2e_v<float>) : expf(x);
}
inline float __exp10f(float x) noexcept {
  constexpr auto log2_of_10 = static_cast<float>(std::numbers::ln10 / std::numbers::ln2);
  return kernelc::on_gpu() ? kernelc::detail::cuda::fast_exp2(x * log2_of_10) : exp10f(x);
}
inline float __log2f(float x) noexcept {
  return kernelc::on_gpu() ? KERNELC_DETAIL_APPROXIMATE("lg2", "%1", x) : log2f(x);
}
inline float __logf(float x) noexcept {
  return kernelc::on_gpu() ? __log2f(x) * std::numbers::ln2_v<float> : logf(x);
}
inline float __log10f(float x) noexcept {
  constexpr auto log10_of_2 = static_cast<float>(std::numbers::ln2 / std::numbers::ln10);
  return kernelc::on_gpu() ? __log2f(x) * log10_of_2 : log10f(x);
}

/// A NaN for every negative `base`.
inline float __powf(float base, float power) noexcept {
  return kernelc::on_gpu() ? kernelc::detail::cuda::fast_exp2(power * __log2f(base))
                           : static_cast<float>(exp2(power * log2(double{base})));
}

inline float __sinf(float x) noexcept {
  return kernelc::on_gpu() ? KERNELC_DETAIL_APPROXIMATE("sin", "%1", x) : sinf(x);
}
inline float __cosf(float x) noexcept {
  return kernelc::on_gpu() ? KERNELC_DETAIL_APPROXIMATE("cos", "%1", x) : cosf(x);
}
inline float __tanf(float x) noexcept {
  return kernelc::on_gpu() ? __fdividef(__sinf(x), __cosf(x)) : tanf(x);
}
inline void __sincosf(float x, float* sine, float* cosine) noexcept {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}
inline float __tanhf(float x) noexcept {
  return kernelc::on_gpu() ? kernelc::detail::cuda::compute<float>("tanh.approx.f32 %0, %1;", x) : tanhf(x);
}
}

#undef KERNELC_DETAIL_APPROXIMATE
