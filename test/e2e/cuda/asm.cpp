// `asm` statements: PTX with its constraints, beside the host's own assembly.
// RUN: %kernelc -Wall -Werror %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/cuda.hpp>
#include <kernelc/device.hpp>

#include <cpuid.h>
#include <memory>
#include <vector>

namespace gpu = kernelc;

int renamed() asm("asm_test.renamed");
int renamed() { return 5; }

#define BINARY(opcode, result, a, b)                                                                         \
  __asm__ __volatile__(#opcode " %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b))

template <int Distance, class T>
__device__ __noinline__ T shifted(T x) {
  asm("shl.b32 %0, %0, %1;" : "+r"(x) : "n"(Distance > 2 ? Distance : 0));
  return x;
}

struct results {
  unsigned lane, shifted, product, low, high, chosen, stored, from_shared;
  float sum, root;
  double scaled;
  unsigned short half_bits;
};

__global__ void compute(results* all) {
  __shared__ unsigned tile[64];
  const unsigned t = threadIdx.x;
  results& r = all[t];
  volatile unsigned lane = 0;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  asm("add.u32 %0, %0, %0;" : "+r"(lane));
  r.lane = lane / 2;
  r.shifted = shifted<4>(t);
  BINARY(mul.lo.u32, r.product, t, 7U);
  asm("add.cc.u32 %0, %1, 0xffffffff;" : "=r"(r.low) : "r"(t));
  asm("addc.u32 %0, 10, 0;" : "=r"(r.high));
  asm("{\n\t"
      ".reg .pred %%odd;\n\t"
      "setp.ne.u32 %%odd, %1, 0;\n\t"
      "selp.u32 %0, 3, 4, %%odd;\n\t"
      "}"
      : "=r"(r.chosen)
      : "r"(t % 2));
  asm volatile("st.global.u32 [%0], %1;" ::"l"(&r.stored), "r"(t + 1) : "memory");
  r.sum = 1;
  r.scaled = t;
  asm("add.f32 %0, %0, %3; mul.f64 %1, %1, %4; cvt.rn.f16.f32 %2, %3;"
      : "+f"(r.sum), "+d"(r.scaled), "=h"(r.half_bits)
      : "f"(2.F), "d"(0.5));
  asm volatile("{ .reg .f32 root;");
  asm volatile("sqrt.rn.f32 root, %0;" ::"f"(1.F * t * t));
  asm volatile("mov.f32 %0, root; }" : "=f"(r.root));
  tile[t] = t * t;
  asm volatile("bar.sync 0;");
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&tile[63 - t]));
  asm("ld.shared.u32 %0, [%1];" : "=r"(r.from_shared) : "r"(address));
}

__global__ void hide(float& x, int& n) {
  asm volatile("" : "+f"(x)::"memory");
  asm volatile("" : "+r"(n));
  asm volatile("// A comment runs anywhere.\n/* So does this one. */");
  x += n;
}

int main() {
  int sum = 2;
  asm("addl %1, %0; nop" : "+r"(sum) : "d"(renamed()));
  CHECK_EQ(sum, 7);
  CHECK(__get_cpuid_max(0, nullptr) > 0);
  CHECK_THROWS(gpu::error, "inline PTX was reached on the host", shifted<3>(1));

  float x = 1;
  gpu::launch(hide, {}, x, sum);
  CHECK_EQ(x, 8);

  gpu::buffer<results> all(64);
  if (gpu::current_device().kind() == gpu::device_kind::cpu) {
    CHECK_THROWS(gpu::kernel_error, "inline PTX runs only on a CUDA device",
                 gpu::launch(compute, {1, 64}, all));
    return 0;
  }
  gpu::launch(compute, {1, 64}, all);
  unsigned t = 0;
  for (const results& r : all.to_vector()) {
    CHECK(r.lane == t % 32 && r.shifted == t * 16 && r.product == t * 7 && r.chosen == 4 - t % 2);
    CHECK(r.low == t - 1 && r.high == (t == 0 ? 10 : 11));
    CHECK(r.stored == t + 1 && r.from_shared == (63 - t) * (63 - t));
    CHECK(r.sum == 3 && r.root == t && r.scaled == t / 2.0 && r.half_bits == 0x4000);
    ++t;
  }
}
