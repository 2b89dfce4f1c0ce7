// One source has each target's own instructions, and a kernel that can fail among its tiles does without Hopper's.
// RUN: %kernelc %s --emit=ptx --gpu-arch=sm_90a -o - | FileCheck %s --check-prefix=HOPPER --implicit-check-not=test_wait.parity
// RUN: %kernelc %s --emit=ptx -o - | FileCheck %s --check-prefix=DEFAULT
// RUN: %kernelc %s --emit=ptx --gpu-arch=sm_90a -DIS_NESTED -o - | FileCheck %s --check-prefix=NESTED
// RUN: %kernelc -c %s --gpu-arch=sm_75 -DIS_CHECKED --report 2>&1 | FileCheck %s --check-prefix=REPORT

#include <kernelc/tiles.hpp>

#include <cassert>

namespace gpu = kernelc;

// HOPPER: cp.async.bulk.tensor
// HOPPER: wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16

// DEFAULT: .target sm_75
// DEFAULT-NOT: {{mma|cp.async}}
// DEFAULT: .target sm_80
// DEFAULT-NOT: wgmma
// DEFAULT: cp.async.cg
// DEFAULT: mma.sync.aligned.m16n8k16
// DEFAULT: .target sm_90a

// A block that an inner loop refuses waits for the outer one's copies.
// NESTED: mbarrier.test_wait.parity

// REPORT: no wgmma or bulk copies: a thread can fail between two operations on tiles
[[kernel]] void multiply(gpu::matrix_view<const gpu::half> a, gpu::matrix_view<const gpu::half> b,
                         gpu::matrix_view<float> c) {
  assert(a.rows() == c.rows());
  gpu::tile<float, 64, 16> sum;
  gpu::for_each_tile(gpu::across<64, 16>(a, 0), gpu::down<16, 16>(b, 0), [&](const auto& left, const auto& right) {
#ifdef IS_CHECKED
    assert(left(0, 0) > 0);
#endif
#ifdef IS_NESTED
    gpu::for_each_tile(gpu::across<64, 16>(a, 0), gpu::down<16, 16>(b.part(0, 0, static_cast<int>(float(left(0, 0))), 16), 0),
                       [&](const auto& first, const auto& second) { sum.add_product(first, second); });
#endif
    sum.add_product(left, right);
  });
  sum.store(c, 0, 0);
}
