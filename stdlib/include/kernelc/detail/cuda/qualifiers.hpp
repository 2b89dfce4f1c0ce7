// CUDA's qualifiers. Any function may run on the device and any global travels, so most of them say nothing.
#pragma once

#ifdef __KERNELC__
#define __global__ __attribute__((kernelc_kernel))
#define __shared__ __attribute__((kernelc_shared))
#define __launch_bounds__(...) __attribute__((kernelc_launch_bounds(__VA_ARGS__)))
#else
#define __global__
#define __shared__
#define __launch_bounds__(...)
#endif

#define __host__
#define __device__
#define __constant__
#define __managed__
#define __grid_constant__
#define __inline_hint__
#define __maxnreg__(registers)

#define __cluster_dims__(...)                                                                                \
  _Pragma("GCC error \"kernelc has no clusters of blocks, and so no __cluster_dims__\"")

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
