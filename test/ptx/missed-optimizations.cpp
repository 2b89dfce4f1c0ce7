// `--report` says why a kernel did not get an optimisation, and no pragma brings a warning without a line.
// RUN: %kernelc -g -O2 --report -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not="  no "
// RUN: %kernelc --emit=ptx %s -o - | FileCheck %s --check-prefix=PTX
#include <kernelc/kernelc.hpp>

#include <atomic>

// CHECK-LABEL: kernel gets_all
[[kernel]] void gets_all(const float* in, float* out) { out[kernelc::global_id()] = in[kernelc::global_id()]; }

// CHECK-LABEL: kernel waits
// CHECK: no noalias for what it writes: its threads synchronise
// CHECK: no merged entry: its launch bounds already weigh registers against threads
// CHECK: no wide unrolling of the loop at line [[@LINE+2]]: it holds a call, a barrier or a warp operation
[[kernel]] [[launch_bounds(64)]] void waits(float* out, int steps) {
  for (int step = 0; step < steps; ++step) {
    out[kernelc::global_id() + step] += 1;
    kernelc::sync_threads();
  }
#pragma unroll
  for (int step = 0; step < steps; ++step)
    kernelc::sync_threads();
}

// CHECK-LABEL: kernel adds
// CHECK: no merged entry: it has no loop or barrier for threads to share
// PTX-LABEL: .entry adds(
// PTX-NOT: .cas.
// PTX: {{atom|red}}.{{.*}}add.f32
[[kernel]] void adds(std::atomic<float>& sum) { sum.fetch_add(1, std::memory_order_relaxed); }
