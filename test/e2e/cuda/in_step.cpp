// The last warp of a reduction, as older programs write it. A race checker rightly warns of this code.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: %kernelc -g %s -o %t.debug
// RUN: %cpu %t.debug

#include "check.hpp"

#include <kernelc/cuda.hpp>

#include <numeric>
#include <vector>

namespace gpu = kernelc;

/// The lanes of a warp have no barrier between their steps.
__device__ void sum_in_last_warp(volatile int* sums, unsigned lane) {
  for (unsigned distance = warpSize; distance > 0; distance /= 2)
    sums[lane] += sums[lane + distance];
}

__global__ void sum_in_step(const int* in, int* total) {
  extern __shared__ int sums[];
  sums[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  if (threadIdx.x < warpSize)
    sum_in_last_warp(sums, threadIdx.x);
  if (threadIdx.x == 0)
    atomicAdd(total, sums[0]);
}

int main() {
  std::vector<int> numbers(256);
  std::iota(numbers.begin(), numbers.end(), 1);
  gpu::buffer<int> in(numbers), total(std::vector{0});
  gpu::launch(sum_in_step, {4, 64, 64 * sizeof(int)}, in, total);
  CHECK_EQ(total.to_vector()[0], 256 * 257 / 2);
}
