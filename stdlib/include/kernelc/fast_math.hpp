// The GPU's approximate instructions, for where `-ffast-math` on a whole file is too much. They treat
// denormals as zero. The CPU device and the host compute the accurate function.
#pragma once

#include <kernelc/ptx.hpp>

#include <numbers>

namespace kernelc::fast {

inline float exp2(float x) {
  return on_gpu() ? inline_ptx<float>("ex2.approx.ftz.f32 %0, %1;", x) : __builtin_exp2f(x);
}
inline float log2(float x) {
  return on_gpu() ? inline_ptx<float>("lg2.approx.ftz.f32 %0, %1;", x) : __builtin_log2f(x);
}
inline float exp(float x) {
  return on_gpu() ? fast::exp2(x * std::numbers::log2e_v<float>) : __builtin_expf(x);
}
inline float log(float x) {
  return on_gpu() ? fast::log2(x) * std::numbers::ln2_v<float> : __builtin_logf(x);
}

/// For a positive `base`.
inline float pow(float base, float power) {
  return on_gpu() ? fast::exp2(power * fast::log2(base)) : __builtin_powf(base, power);
}

// These two lose accuracy outside [-pi, pi].
inline float sin(float x) {
  return on_gpu() ? inline_ptx<float>("sin.approx.ftz.f32 %0, %1;", x) : __builtin_sinf(x);
}
inline float cos(float x) {
  return on_gpu() ? inline_ptx<float>("cos.approx.ftz.f32 %0, %1;", x) : __builtin_cosf(x);
}

inline float sqrt(float x) {
  return on_gpu() ? inline_ptx<float>("sqrt.approx.ftz.f32 %0, %1;", x) : __builtin_sqrtf(x);
}

/// `1 / sqrt(x)`.
inline float rsqrt(float x) {
  return on_gpu() ? inline_ptx<float>("rsqrt.approx.ftz.f32 %0, %1;", x) : 1 / __builtin_sqrtf(x);
}

/// For a `y` whose size is at most 2^126.
inline float divide(float x, float y) {
  return on_gpu() ? inline_ptx<float>("div.approx.ftz.f32 %0, %1, %2;", x, y) : x / y;
}

} // namespace kernelc::fast
