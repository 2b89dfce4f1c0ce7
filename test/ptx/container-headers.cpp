// A container's header travels in the parameters, so an element costs one global load.
// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas %t.ptx
#include <kernelc/kernelc.hpp>
#include <vector>

// CHECK: .version 7.8
// CHECK: .target sm_75
// CHECK-LABEL: .entry saxpy(
// CHECK-NOT: ld.global.b64
// CHECK: ld.global.nc.b32
// CHECK: ld.global.b32
// CHECK: fma.rn.f32
// CHECK: st.global.b32
// CHECK-NOT: ld.global.b64

// The general entry assumes nothing about overlap, but still knows that memory is global.
// CHECK-LABEL: .entry saxpy_general(
// CHECK-NOT: .nc
// CHECK-NOT: ld.b32
// CHECK: st.global.b32
[[kernel]] void saxpy(float a, const std::vector<float>& x, std::vector<float>& y) {
  const std::size_t i = kernelc::global_id();
  if (i < y.size())
    y[i] += a * x[i];
}

struct model {
  std::vector<float> weights;
  std::vector<float> output;
  float gain;
};

// CHECK-LABEL: .entry members(
// CHECK-NOT: ld.global.b64
// CHECK: ld.global.nc.b32
// CHECK-NOT: ld.global.b
// CHECK-LABEL: .entry members_general(
[[kernel]] void members(model& m) { m.output[kernelc::global_id()] = m.gain * m.weights[kernelc::global_id()]; }

// A header that the kernel changes stays in memory.
// CHECK-LABEL: .entry shrink(
// CHECK: ld.global.b64
// CHECK: st.global.b64
[[kernel]] void shrink(std::vector<float>& v) { v.pop_back(); }
