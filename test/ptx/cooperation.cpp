// RUN: %kernelc --emit=ptx --gpu-arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas %t.ptx -arch=sm_90
#include <atomic>
#include <kernelc/kernelc.hpp>

namespace {
struct cell {
  float value = 1;
};

void meet(bool twice, float* out) {
  if (twice)
    out[1] = 1;
  kernelc::sync_threads();
  if (twice)
    out[2] = 2;
}
} // namespace

// No constructor runs for shared memory, and a barrier in a helper is not duplicated.
// CHECK: .target sm_90
// CHECK-LABEL: .entry tile(
// CHECK-NOT: atom
// CHECK: st.shared
// CHECK: bar.sync
// CHECK-NOT: bar.sync
// CHECK: ld.shared
// CHECK-LABEL: .entry tile_general(
[[kernel]] void tile(float* out) {
  [[shared]] cell cells[64];
  const unsigned t = kernelc::thread_idx().x;
  cells[t].value = out[t];
  meet(t < 7, out);
  out[t] = cells[63 - t].value;
}

// CHECK-LABEL: .entry warp(
// CHECK: shfl.sync.down.b32
// CHECK: vote.sync.ballot.b32
[[kernel]] void warp(unsigned* out) { *out = kernelc::ballot(kernelc::shuffle_down(kernelc::lane_id(), 1) > 3); }

// CHECK-LABEL: .entry relaxed(
// CHECK-NOT: {{fence|membar|\.sys}}
// CHECK: {{atom|red}}.{{.*}}global.add.f32
// CHECK-NOT: {{fence|membar|\.sys}}
// CHECK: atom.{{.*}}global.cas.b32
[[kernel]] void relaxed(float* sum, int* flag) {
  kernelc::atomic_add(*sum, 1);
  kernelc::atomic_cas(*flag, 0, 1);
}

// CHECK-LABEL: .entry ordered(
// CHECK: fence.sc.gpu
// CHECK-NEXT: {{atom|red}}.{{.*}}add
// CHECK-NEXT: fence.acq_rel.gpu
[[kernel]] void ordered(std::atomic<int>& count) { ++count; }

// CHECK-LABEL: .entry bounded_128(
// CHECK: .maxntid 128
// CHECK: .minnctapersm 2
template <int Threads> [[kernel, kernelc::launch_bounds(Threads, 2)]] void bounded(int* out) { *out = Threads; }
template void bounded<128>(int*);
