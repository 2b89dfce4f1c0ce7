// What the tuned entry gains from knowing that its arguments are apart and aligned.
// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas %t.ptx
#include <kernelc/kernelc.hpp>

// The sum stays in a register.
// CHECK-LABEL: .entry accumulate(
// CHECK-COUNT-4: fma.rn.f32
// CHECK-NEXT: st.global
// CHECK-NOT: st.global
// CHECK-LABEL: .entry accumulate_general(
// CHECK-COUNT-4: st.global
[[kernel]] void accumulate(const float* a, const float* x, float* y) {
  const std::size_t row = kernelc::global_id();
  for (std::size_t k = 0; k < 4; ++k)
    y[row] += a[(row * 4) + k] * x[k];
}

struct quad {
  float x, y, z, w;
};

// CHECK-LABEL: .entry wide(
// CHECK: ld.global.nc.v4.b32
// CHECK: st.global.v4.b32
// CHECK-LABEL: .entry wide_general(
// CHECK-NOT: .v4
// CHECK: ret;
[[kernel]] void wide(const quad* in, quad* out) {
  const quad q = in[kernelc::global_id()];
  out[kernelc::global_id()] = {q.x + 1, q.y + 1, q.z + 1, q.w + 1};
}

// Another thread may write between barriers, so the value is read again.
// CHECK-LABEL: .entry across_barriers(
// CHECK: st.global
// CHECK: bar.sync
// CHECK: ld.global.b32
[[kernel]] void across_barriers(int* data, int* out) {
  data[0] = 1;
  kernelc::sync_threads();
  out[0] = data[0];
}

// What a kernel polls is written by someone else.
// CHECK-LABEL: .entry polls(
// CHECK-NOT: .nc
// CHECK: ld.volatile.global.b32
// CHECK-NOT: .nc
// CHECK-LABEL: .entry polls_general(
[[kernel]] void polls(const volatile int* flag, const int* data, int* out) {
  while (*flag == 0) {
  }
  *out = *data;
}

// A load widened over a gap must not need a newer PTX.
[[kernel]] void gap(const quad* in, float* out) { *out = in->x + in->y + in->w; }
