// CUDA's qualifiers, variables and types, in the forms that programs write them.
// RUN: %kernelc -Wall -Wextra -Werror %s -o %t
// RUN: %run %t
// RUN: %kernelc -g -save-temps %s -o %t.debug
// RUN: %cpu %t.debug

#include "check.hpp"

#include <kernelc/cuda.hpp>

#include "cuda_runtime.h"
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <sm_61_intrinsics.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace gpu = kernelc;
using namespace std;

template <class T>
constexpr bool has_layout(size_t size, size_t alignment) {
  return sizeof(T) == size && alignof(T) == alignment;
}
static_assert(has_layout<char2>(2, 2) && has_layout<uchar3>(3, 1) && has_layout<uchar4>(4, 4) &&
              has_layout<short4>(8, 8));
static_assert(has_layout<float2>(8, 8) && has_layout<float3>(12, 4) && has_layout<int4>(16, 16) &&
              has_layout<dim3>(12, 4));
static_assert(has_layout<double2>(16, 16) && has_layout<double3>(24, 8) && has_layout<double4>(32, 16) &&
              has_layout<long4_32a>(32, 32));
static_assert(has_layout<half2>(4, 4) && has_layout<__nv_bfloat162>(4, 4) && is_trivial_v<half2> &&
              is_aggregate_v<float4>);
static_assert(is_same_v<decltype(min(1, 1U)), unsigned> && is_same_v<decltype(max(1.F, 1.)), double> &&
              max(-1, 1U) == ~0U);
static_assert(is_same_v<decltype(::sin(1.F)), float> && is_same_v<decltype(rsqrt(1.F)), float> &&
              is_same_v<decltype(rsqrt(1)), double>);

static_assert(is_same_v<decltype(rsqrt(half())), float>);

// The name is free, as under C++17.
__host__ __device__ constexpr float lerp(float t, float a, float b) { return a + t * (b - a); }
static_assert(::lerp(0.5, 2, 4) == 3);

struct __align__(32) padded {
  int value;
};
static_assert(alignof(padded) == 32);

// Indices.

struct position {
  uint3 thread, block;
  dim3 block_dim, grid_dim;
  unsigned larger, rank;
};

__device__ __attribute__((noinline)) const unsigned& row() { return threadIdx.y; }

extern "C" __global__ void locate(position* __restrict__ out) {
  const dim3 thread = threadIdx;
  const uint3 size = blockDim;
  const auto rank = [=] __device__(unsigned block) {
    return (block * size.y + row()) * size.x + thread.x;
  }(blockIdx.x);
  out[rank] = {threadIdx, blockIdx, blockDim, gridDim, std::max<unsigned>(threadIdx.x, threadIdx.y), rank};
}

void test_indices() {
  const dim3 gridDim(2), blockDim(4, 3);
  gpu::buffer<position> out(24);
  gpu::launch(locate, {gridDim, blockDim}, out);
  unsigned rank = 0;
  for (const position& p : out.to_vector()) {
    CHECK(p.rank == rank && p.thread.x == rank % 4 && p.thread.y == rank / 4 % 3 && p.block.x == rank / 12);
    CHECK(p.block_dim == blockDim && p.grid_dim == gridDim && p.larger == max(p.thread.x, p.thread.y));
    ++rank;
  }
}

// Shared memory.

extern __shared__ float at_namespace_scope[];
__shared__ int block_total;

template <class T>
struct shared_array {
  __device__ __forceinline__ operator T*() {
    extern __shared__ __align__(64) unsigned char bytes[];
    return reinterpret_cast<T*>(bytes);
  }
};

namespace {
template <class T, int Threads>
__global__ static void __launch_bounds__(Threads, 2) reverse(T* data) {
  extern __shared__ T typed[];
  static __shared__ volatile int fixed[Threads];
  extern __shared__ int sized[Threads];
  T* const views[] = {typed, reinterpret_cast<T*>(at_namespace_scope), shared_array<T>()};
  const int t = threadIdx.x;
  typed[t] = data[t];
  fixed[t] = sized[t] = -t;
  if (t == 0)
    block_total = 0;
  __syncthreads();
  atomicAdd(&block_total, fixed[t] + sized[t]);
  __syncthreads();
  const bool is_right =
      block_total == -Threads * (Threads - 1) && reinterpret_cast<uintptr_t>(typed) % 64 == 0;
  data[t] = is_right ? views[t % 3][Threads - 1 - t] : 0;
}
} // namespace

/// Each store goes through another name and type, and the optimiser must not move the load past any.
__launch_bounds__(1) __global__ void alias(int* out) {
  extern __shared__ int words[];
  __shared__ extern short halves[];
  words[0] = 1;
  at_namespace_scope[0] = 2;
  halves[0] = 3;
  gpu::dynamic_shared<char>()[1] = 4;
  *out = words[0];
}

void test_shared_memory() {
  vector<long> data(96);
  iota(data.begin(), data.end(), 1);
  gpu::buffer<long> on_device(data);
  gpu::launch(reverse<long, 96>, {1, 96, 96 * sizeof(long)}, on_device);
  CHECK(on_device.to_vector() == vector(data.rbegin(), data.rend()));

  gpu::buffer<int> word(1);
  gpu::launch(alias, {1, 1, 4}, word);
  CHECK_EQ(word.to_vector()[0], 0x40000403);
}

// Globals, and memory that is read as another type.

__constant__ float weights[4];
__device__ __constant__ const int offsets[] = {10, 20};
static __device__ unsigned calls;

__host__ __device__ inline float4 operator*(float4 a, float4 b) {
  return make_float4(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w);
}

void __global__ weigh(float* data, const __grid_constant__ int2 which);
void __global__ weigh(float* data, const __grid_constant__ int2 which) {
  register float* own = data + 4 * threadIdx.x;
  *reinterpret_cast<float4*>(own) =
      *reinterpret_cast<float4*>(own) * float4{weights[0], weights[1], weights[2], weights[3]};
  own[3] += offsets[which.y];
  *reinterpret_cast<int*>(own + 3) |= INT_MIN;
  own[0] += own[3];
  atomicInc(&calls, 100);
}

void test_globals() {
  iota(weights, weights + 4, 1.F);
  gpu::buffer<float> data(vector<float>(8, 2));
  gpu::launch(weigh, {1, 2}, data, make_int2(0, 1));
  CHECK(data.to_vector() == vector<float>{-26, 4, 6, -28, -26, 4, 6, -28});
  CHECK_EQ(calls, 2);
}

// Classes as nvcc takes them.

struct view {
  static inline int alive = 0;
  int* data;

  explicit view(int* elements) : data(elements) { ++alive; }
  view(const view& other) : view(other.data) {}
  ~view() { --alive; }
};

struct point {
  int x, y;
  __device__ point(int both = 0) : x(both), y(both) {}
};

__global__ void exchange_in_pairs(view out) {
  __shared__ point points[2];
  __shared__ volatile half halves[2];
  points[threadIdx.x] = point(threadIdx.x + 1);
  halves[threadIdx.x] = __float2half(10.F * threadIdx.x);
  __syncthreads();
  const half other = halves[1 - threadIdx.x];
  out.data[threadIdx.x] = points[1 - threadIdx.x].y + __half2int_rn(other);
}

void test_classes() {
  gpu::buffer<int> out(2);
  gpu::launch(exchange_in_pairs, {1, 2}, view(out.data()));
  CHECK(out.to_vector() == vector{12, 1});
  CHECK_EQ(view::alive, 0);
}

#pragma clang diagnostic ignored "-Wreturn-type"
__device__ int store_without_return(int* to, int value) { *to = value; }

__global__ void mark_row(cudaPitchedPtr array, cudaExtent size) {
  int* row = reinterpret_cast<int*>(static_cast<char*>(array.ptr) + (size.height - 1) * array.pitch);
  store_without_return(row, 1);
  row[1] = 2;
}

void test_missing_return() {
  gpu::buffer<int> cells(vector<int>(4));
  gpu::launch(mark_row, {}, make_cudaPitchedPtr(cells.data(), 8, 2, 2), make_cudaExtent(2, 2, 1));
  CHECK(cells.to_vector() == vector{0, 0, 1, 2});
}

// What only the device has.

__global__ void architecture(int& out) {
#if __CUDA_ARCH__ >= 700 && defined(__CUDACC__)
  out = __CUDA_ARCH__;
#endif
}

__global__ void __launch_bounds__(0, 0) stop() { __trap(); }

int main() {
  test_indices();
  test_shared_memory();
  test_globals();
  test_classes();
  test_missing_return();
  int seen = 0;
  gpu::launch(architecture, {}, seen);
  CHECK_EQ(seen, 750);
  CHECK_THROWS(gpu::kernel_error, "trap", gpu::launch(stop, {}));
}
