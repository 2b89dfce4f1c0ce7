// `half` and `bfloat16` become the GPU's own instructions.
// RUN: %kernelc -O2 --gpu-arch=sm_90 --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas %t.ptx
#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>

using kernelc::bfloat16;
using kernelc::half;

template <class T>
struct alignas(4) two {
  T low, high;
};

// CHECK-LABEL: .entry {{.*}}arithmetic
// CHECK-DAG: fma.rn.f16
// CHECK-DAG: add.rn.bf16
[[kernel]] void arithmetic(half* x, bfloat16* y) {
  x[0] = x[1] * x[2] + x[3];
  y[0] += y[1];
}

// CHECK-LABEL: .entry {{.*}}stored_pair
// CHECK-NOT: .entry
// CHECK: cvt.rn.f16x2.f32
[[kernel]] void stored_pair(float a, float b, two<half>* out) { *out = {a, b}; }

// CHECK-LABEL: .entry {{.*}}pair_in_a_register
// CHECK-NOT: .entry
// CHECK: cvt.rn.bf16x2.f32
[[kernel]] void pair_in_a_register(float a, float b, unsigned* out) {
  *out = std::bit_cast<unsigned>(two<bfloat16>{a, b}) * 3;
}
