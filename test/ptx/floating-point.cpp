// Floating point follows nvcc's defaults, and the usual options change it.
// RUN: %kernelc --emit=ptx %s -o - | FileCheck %s --check-prefix=DEFAULT
// RUN: %kernelc --emit=ptx %s -ffp-contract=off -o - | FileCheck %s --check-prefix=OFF
// RUN: %kernelc --emit=ptx %s -ffast-math -o - | FileCheck %s --check-prefix=FAST
#include <kernelc/kernelc.hpp>

#include <cmath>

// DEFAULT-LABEL: .entry formula(
// DEFAULT: fma.rn.f32
// DEFAULT: sqrt.rn.f32
// DEFAULT: div.rn.f32
// OFF-NOT: fma
// OFF: mul.rn.f32
// OFF: add.rn.f32
// FAST: {{div.approx|rsqrt.approx}}
[[kernel]] void formula(float a, float b, float c, float* out) {
  const float product = a * b;
  *out = a / std::sqrt(product + c);
}

// A square root stays behind its guard: for a negative input it is slow.
// DEFAULT-LABEL: .entry guarded(
// DEFAULT: bra
// DEFAULT: sqrt.rn.f32
[[kernel]] void guarded(float a, float& out) { out = a > 0 ? std::sqrt(a) : 1; }

// The terms of a sum are also fused where a warp goes on to reduce it.
// DEFAULT-LABEL: .entry dot(
// DEFAULT-NOT: mul.rn.f32
// DEFAULT: fma.rn.f32
[[kernel]] void dot(int n, const float* a, const float* b, float& total) {
  float sum = 0;
  for (int i = kernelc::thread_idx().x; i < n; i += 32)
    sum += a[i] * b[i];
  for (int bits = 16; bits > 0; bits /= 2)
    sum += kernelc::shuffle_xor(sum, bits);
  if (kernelc::thread_idx().x == 0)
    kernelc::atomic_add(total, sum);
}
