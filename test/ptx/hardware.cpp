// Each operation is the GPU's own instruction where the target has one.
// RUN: %kernelc -O2 --gpu-arch=sm_90 --emit=ptx %s -o %t.ptx && %ptxas %t.ptx && FileCheck %s < %t.ptx
// The headers are the library's wherever they are found.
// RUN: %kernelc -O2 --gpu-arch=sm_75 -I %root/stdlib/include --emit=ptx %s -o - | FileCheck %s --check-prefix=OLD
// OLD-NOT: {{cp.async|redux|noftz.bf16|ptx_statement}}
#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/ptx.hpp>

namespace gpu = kernelc;

// CHECK-LABEL: .entry warps(
// CHECK: redux.sync.min.s32
// CHECK: match.any.sync.b32
// CHECK: shfl.sync.down.b32 {{.*}}, 1, 6175, -1;
// CHECK: bar.red.popc.u32
[[kernel]] void warps(int* x) {
  const int least = gpu::warp_reduce_min(*x);
  const unsigned alike = gpu::match_any(least);
  *x = gpu::sync_threads_count(gpu::shuffle_down(alike, 1, gpu::all_lanes, 8) == 3);
}

// CHECK-LABEL: .entry copies(
// CHECK-NOT: isspacep
// CHECK: cp.async.cg.shared.global {{.*}}, 16;
// CHECK: cp.async.commit_group;
// CHECK: cp.async.wait_group 0;
// CHECK: ld.global.cs.b32
// CHECK: st.global.wt.b32
[[kernel]] void copies(const float* in, float* out) {
  [[shared]] alignas(16) float tile[128];
  gpu::copy_async<16>(tile + 4 * gpu::lane_id(), in + 4 * gpu::lane_id());
  gpu::commit_copies();
  gpu::wait_for_copies();
  gpu::store_hinted<gpu::cache_hint::write_through>(out, tile[1] + gpu::load_hinted<gpu::cache_hint::streaming>(in));
}

// CHECK-LABEL: .entry read_only(
// CHECK-NOT: isspacep
// CHECK: ld.global.nc.b32
// CHECK: ld.local.b32
// CHECK: st.global.b32
[[kernel]] void read_only(int* x) {
  int local[64];
  for (int i = 0; i < 64; ++i)
    local[i] = i;
  const int index = gpu::load_hinted<gpu::cache_hint::read_only>(x + 1);
  *x = gpu::load_hinted<gpu::cache_hint::read_only>(local + index);
}

// A kernel that cannot fail does not look for a failure after the barrier.
// CHECK-LABEL: .entry grid(
// CHECK-NOT: ld.relaxed.cta
// CHECK-LABEL: .entry failing_grid(
// CHECK: ld.relaxed.cta
[[kernel]] void grid() { gpu::sync_grid(); }
[[kernel]] void failing_grid(bool fails) {
  if (fails)
    __builtin_abort();
  gpu::sync_grid();
}

// CHECK-LABEL: .entry leaves_grid(
// CHECK: atom.shared.add.u32 {{.*}}, [__kernelc_running_threads]
// CHECK: begin inline asm
// CHECK-NEXT: exit;
[[kernel]] void leaves_grid() {
  gpu::sync_grid();
  gpu::inline_ptx<void>("exit;");
}

// CHECK-LABEL: .entry prefetches(
// CHECK: prefetch.global.L2
// CHECK-NOT: prefetch.global.L2
// CHECK: ret;
[[kernel]] void prefetches(const int* x) {
  gpu::prefetch(nullptr);
  gpu::prefetch(x);
}

// No input shares a register with what an earlier instruction writes.
// CHECK-LABEL: .entry early_writes(
// CHECK: mov.b32 [[RESULT:%r[0-9]+]], 1; add.s32 [[RESULT]], [[RESULT]],
// CHECK-NOT: [[RESULT]];
// CHECK-SAME: {{$}}
// CHECK: neg.s32 [[BOTH:%r[0-9]+]], [[BOTH]]; add.s32 [[BOTH]], [[BOTH]],
// CHECK-NOT: [[BOTH]];
// CHECK-SAME: {{$}}
[[kernel]] void early_writes(int value, int count, int* out) {
  for (int i = 0; i < count; ++i)
    value = gpu::inline_ptx<int>("mov.b32 %0, 1; add.s32 %0, %0, %1;", value);
  gpu::inline_ptx<void>("neg.s32 %0, %0; add.s32 %0, %0, %1;", gpu::in_out(value), value);
  *out = value;
}

// CHECK-LABEL: .entry atomics(
// CHECK: atom.cta.global.max.u32
// CHECK: atom.sys.global.add.noftz.f16
// CHECK: atom.global.add.noftz.bf16
// CHECK: atom{{.*}}.sys{{.*}}.cas.b32
[[kernel]] void atomics(unsigned* x, gpu::half* h, gpu::bfloat16* b) {
  gpu::atomic_max(x[0], x[1], gpu::atomic_scope::block);
  gpu::atomic_add(*h, 1, gpu::atomic_scope::system);
  gpu::atomic_add(*b, 1);
  gpu::atomic_cas(*x, 1, 2, gpu::atomic_scope::system);
}
