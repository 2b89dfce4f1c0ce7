// Lets one kernel body serve both kernelc and nvcc.
//
// Under kernelc an array parameter is a span, or with POINTERS a raw pointer. Under nvcc it is a raw pointer,
// with RESTRICT a restricted one.
#pragma once

#ifdef __CUDACC__

#define KERNEL __global__
#define SHARED __shared__
#define BOUNDED_KERNEL(threads) __global__ __launch_bounds__(threads)
#define HELPER __host__ __device__ inline
#define DEVICE_HELPER __device__ inline

template <class T>
#ifdef RESTRICT
using array = T* __restrict__;
#else
using array = T*;
#endif

DEVICE_HELPER dim3 thread_idx() { return threadIdx; }
DEVICE_HELPER dim3 block_idx() { return blockIdx; }
DEVICE_HELPER dim3 block_dim() { return blockDim; }
DEVICE_HELPER dim3 grid_dim() { return gridDim; }
DEVICE_HELPER void sync_threads() { __syncthreads(); }
DEVICE_HELPER float shuffle_xor(float value, unsigned bits) { return __shfl_xor_sync(~0U, value, bits); }
template <class T>
DEVICE_HELPER T atomic_add(T& sum, T value) {
  return atomicAdd(&sum, value);
}
DEVICE_HELPER void standard_atomic_add(float& sum, float value) { atomicAdd(&sum, value); }

#else

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <span>

#define KERNEL [[kernel]]
#define SHARED [[shared]]
#define BOUNDED_KERNEL(threads) [[kernel]] [[launch_bounds(threads)]]
#define HELPER inline
#define DEVICE_HELPER inline

template <class T>
#ifdef POINTERS
using array = T*;
#else
using array = std::span<T>;
#endif

using kernelc::atomic_add, kernelc::shuffle_xor, kernelc::sync_threads;
using kernelc::dim3, kernelc::thread_idx, kernelc::block_idx, kernelc::block_dim, kernelc::grid_dim;

inline void standard_atomic_add(float& sum, float value) {
  std::atomic_ref(sum).fetch_add(value, std::memory_order_relaxed);
}

#endif
