// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=_merged\( < %t.ptx
// RUN: %ptxas %t.ptx
#include <kernelc/kernelc.hpp>

#include <atomic>

int index_x() { return static_cast<int>(kernelc::global_id()); }

float dot(int n, const float* a, const float* b) {
  float sum = 0;
#pragma nounroll
  for (int k = 0; k < n; ++k)
    sum += a[k] * b[k];
  return sum;
}

// Four rows load the column's element once.
// CHECK-LABEL: .entry product_merged(
// CHECK-COUNT-5: ld.global.nc.b32
// CHECK-NOT: ld.global
// CHECK: bra
[[kernel]] void product(int n, const float* a, const float* b, float* out) {
  const int row = static_cast<int>(kernelc::thread_idx().y);
  out[(row * n) + index_x()] = dot(n, a + (row * n), b + (index_x() * n));
}

// Four overlapping windows are read 16 bytes at a time.
// CHECK-LABEL: .entry filter_merged(
// CHECK-COUNT-8: ld.global.nc.v4.b32
[[kernel]] void filter(int taps, const float* signal, const float* weights, float* out) {
  const int i = index_x();
  float sum = 0;
  for (int k = 0; k < taps; ++k)
    sum += signal[i + k] * weights[k];
  out[i] = sum;
}

// None of the others has a merged entry.
[[kernel]] void nothing_in_common(int n, const float* a, const float* b, float* out) {
  out[index_x()] = dot(n, a + (index_x() * n), b + (index_x() * n));
}

[[kernel]] void shuffles(int n, const float* a, const float* b, float* out) {
  out[index_x()] = kernelc::shuffle_xor(dot(n, a + (index_x() * n), b), 1);
}

[[kernel]] void waits(int n, const float* a, const float* b, float* out, std::atomic<int>* ready) {
  while (*ready == 0) {
  }
  out[index_x()] = dot(n, a + (index_x() * n), b);
}

[[kernel]] void exits_before_a_barrier(int n, const float* a, const float* b, float* out) {
  if (index_x() >= n)
    return;
  out[index_x()] = dot(n, a + (index_x() * n), b);
  kernelc::sync_threads();
  out[n + index_x()] = out[index_x() ^ 1];
}
