// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: FileCheck %s --check-prefix=MERGED --implicit-check-not=staged_merged < %t.ptx
// RUN: %ptxas %t.ptx
#include <cmath>
#include <kernelc/kernelc.hpp>

// A block can stand for four, whose loads all go out before the first store.
// MERGED-LABEL: .entry scale_merged(
// MERGED-COUNT-4: ld.global.b32
// MERGED-COUNT-4: st.global.b32
[[kernel]] void scale(std::size_t n, float* data) {
  if (kernelc::global_id() < n)
    data[kernelc::global_id()] *= 3;
}

// Also with the math library's inline assembly.
// MERGED-LABEL: .entry tails_merged(
[[kernel]] void tails(float* data) { data[kernelc::global_id()] = std::erfc(data[kernelc::global_id()]); }

// Not if its threads share memory.
[[kernel]] void staged(float* data) {
  const std::span<float> cells = kernelc::dynamic_shared<float>();
  cells[kernelc::thread_idx().x] = data[kernelc::global_id()];
}

// A grid-stride loop is unrolled without a division to count its iterations.
// CHECK-LABEL: .entry strided(
// CHECK-NOT: div.
// CHECK-COUNT-8: ld.global.nc.b32
// CHECK-LABEL: .entry strided_general(
[[kernel]] void strided(std::size_t n, const float* in, float* out) {
  float sum = 0;
  for (std::size_t i = kernelc::global_id(); i < n; i += kernelc::global_size())
    sum += in[i];
  out[kernelc::global_id()] = sum;
}

// The user's own choice stands.
// CHECK-LABEL: .entry rolled(
// CHECK: ld.global.nc.b32
// CHECK-NOT: ld.global
// CHECK-LABEL: .entry rolled_general(
[[kernel]] void rolled(int n, const float* in, float* out) {
  float sum = 0;
#pragma nounroll
  for (int i = 0; i < n; ++i)
    sum += in[i];
  *out = sum;
}

// A row is read 16 bytes at a time if its length allows.
// CHECK-LABEL: .entry rows(
// CHECK-COUNT-4: ld.global.nc.v4.b32
// CHECK-LABEL: .entry rows_general(
[[kernel]] void rows(int n, const float* matrix, float* sums) {
  const int row = static_cast<int>(kernelc::global_id());
  for (int k = 0; k < n; ++k)
    sums[row] += matrix[(row * n) + k];
}

// A loop that may end early tests that each time round, and its count only now and then.
// CHECK-LABEL: .entry escape(
// CHECK-COUNT-8: setp.{{[a-z]+}}.f32
// CHECK-LABEL: .entry escape_general(
[[kernel]] void escape(int limit, float* data) {
  float x = data[kernelc::global_id()];
  int steps = 0;
  for (; steps < limit && x < 4; ++steps)
    x = (x * x) + 0.25F;
  data[kernelc::global_id()] = static_cast<float>(steps);
}
