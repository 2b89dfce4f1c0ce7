// Kernels whose threads work together, as CUDA's programs write them.
// RUN: %kernelc -Wall -Werror %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/cuda.hpp>

#include <numeric>
#include <vector>

namespace cg = cooperative_groups;
namespace gpu = kernelc;

constexpr int blocks = 4;
constexpr int threads = 64;
constexpr int count = blocks * threads;
constexpr int sum_of_all = count * (count + 1) / 2;

__device__ unsigned finished_blocks;

__device__ int sum_in_block(int value) {
  __shared__ int of_warp[threads / 32];
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(0xffffffff, value, distance);
  __syncthreads();
  if (threadIdx.x % warpSize == 0)
    of_warp[threadIdx.x / warpSize] = value;
  __syncthreads();
  return of_warp[0] + of_warp[1];
}

/// The block that finishes last adds up the others' sums.
__global__ void sum_with_fence(const int* in, volatile int* parts, int* out) {
  const int part = sum_in_block(in[blockIdx.x * blockDim.x + threadIdx.x]);
  bool is_last = false;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = part;
    __threadfence();
    is_last = atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1;
  }
  if (__syncthreads_or(is_last))
    *out = sum_in_block(threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0);
}

__global__ void sum_with_grid_barrier(const int* in, int* total, int* seen) {
  const cg::grid_group grid = cg::this_grid();
  __nv_atomic_add(total, in[grid.thread_rank()], __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  grid.sync();
  seen[grid.thread_rank()] = __nv_atomic_load_n(total, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
}

/// Each thread fetches four numbers, of which the last is left zero.
__global__ void reverse_in_fours(const int4* in, int4* out) {
  __shared__ int4 staged[threads];
  __pipeline_memcpy_async(&staged[threadIdx.x], &in[threadIdx.x], sizeof(int4), sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  cg::sync(cg::this_thread_block());
  out[threadIdx.x] = staged[threads - 1 - threadIdx.x];
}

/// One lane of each coalesced group takes places for all.
__global__ void keep_odd(const int* in, int* kept, int* out) {
  const int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (value % 2 == 0)
    return;
  const cg::coalesced_group group = cg::coalesced_threads();
  const int first = group.thread_rank() == 0 ? atomicAdd(kept, group.size()) : 0;
  out[group.shfl(first, 0) + group.thread_rank()] = value;
}

__global__ void wait_for_cycles(long long cycles, long long& by_clock64, clock_t& by_clock) {
  const clock_t start = clock();
  const long long start64 = clock64();
  while ((by_clock64 = clock64() - start64) < cycles)
    __nanosleep(10);
  by_clock = clock() - start;
}

int main() {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  const gpu::buffer<int> in(numbers);
  gpu::buffer<int> out(count), total(std::vector{0});

  gpu::launch(sum_with_grid_barrier, {blocks, threads}, in, total, out);
  CHECK(out.to_vector() == std::vector(count, sum_of_all));

  total.copy_from(std::vector{0});
  gpu::launch(sum_with_fence, {blocks, threads}, in, out, total);
  CHECK(total.to_vector()[0] == sum_of_all && finished_blocks == 0);

  gpu::launch(reverse_in_fours, {1, threads}, reinterpret_cast<const int4*>(in.data()),
              reinterpret_cast<int4*>(out.data()));
  const std::vector<int> reversed = out.to_vector();
  for (int i = 0; i < count; ++i)
    CHECK_EQ(reversed[i], i % 4 == 3 ? 0 : numbers[count - 4 - i / 4 * 4 + i % 4]);

  total.copy_from(std::vector{0});
  gpu::launch(keep_odd, {blocks, threads}, in, total, out);
  const std::vector<int> odd = out.to_vector();
  CHECK_EQ(total.to_vector()[0], count / 2);
  CHECK_EQ(std::accumulate(odd.begin(), odd.begin() + count / 2, 0), count * count / 4);

  long long by_clock64 = 0;
  clock_t by_clock = 0;
  gpu::launch(wait_for_cycles, {}, 1000, by_clock64, by_clock);
  CHECK(by_clock64 >= 1000 && by_clock >= by_clock64);
}
