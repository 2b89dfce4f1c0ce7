// A thread's position, barriers, warp operations and the clock.
#pragma once

#include <kernelc/detail/cuda/float16_types.hpp>
#include <kernelc/detail/cuda/vector_types.hpp>
#include <kernelc/intrinsics.hpp>
#include <kernelc/ptx.hpp>
#include <kernelc/warp.hpp>

#include <type_traits>

// Nothing defines these: the compiler replaces their uses. As variables they can be hidden by a local name,
// and passed by reference.
[[clang::annotate("kernelc::special", kernelc::detail::special_thread)]] extern const uint3 threadIdx;
[[clang::annotate("kernelc::special", kernelc::detail::special_block)]] extern const uint3 blockIdx;
[[clang::annotate("kernelc::special", kernelc::detail::special_block_dim)]] extern const dim3 blockDim;
[[clang::annotate("kernelc::special", kernelc::detail::special_grid_dim)]] extern const dim3 gridDim;
inline constexpr int warpSize = kernelc::warp_size;

[[gnu::always_inline]] inline void __syncthreads() { kernelc::sync_threads(); }
[[gnu::always_inline]] inline int __syncthreads_count(int predicate) {
  return static_cast<int>(kernelc::sync_threads_count(predicate != 0));
}
[[gnu::always_inline]] inline int __syncthreads_and(int predicate) {
  return kernelc::sync_threads_and(predicate != 0);
}
[[gnu::always_inline]] inline int __syncthreads_or(int predicate) {
  return kernelc::sync_threads_or(predicate != 0);
}
[[gnu::always_inline]] inline void __syncwarp(unsigned mask = kernelc::all_lanes) {
  kernelc::sync_warp(mask);
}

[[gnu::always_inline]] inline unsigned __activemask() { return kernelc::active_mask(); }
[[gnu::always_inline]] inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return kernelc::ballot(predicate != 0, mask);
}
[[gnu::always_inline]] inline int __any_sync(unsigned mask, int predicate) {
  return kernelc::warp_any(predicate != 0, mask);
}
[[gnu::always_inline]] inline int __all_sync(unsigned mask, int predicate) {
  return kernelc::warp_all(predicate != 0, mask);
}
[[gnu::always_inline]] inline int __uni_sync(unsigned mask, int predicate) {
  return kernelc::match_all(predicate != 0, mask);
}

// One overload for each type, so that arguments convert as they do under nvcc. Being templates at all, they
// give way to a program's own definition.
#define KERNELC_DETAIL_SHUFFLES(T)                                                                           \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {      \
    return kernelc::shuffle(value, lane, mask, width);                                                       \
  }                                                                                                          \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline T __shfl_up_sync(unsigned mask, T value, unsigned distance,                  \
                                                 int width = warpSize) {                                     \
    return kernelc::shuffle_up(value, distance, mask, width);                                                \
  }                                                                                                          \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline T __shfl_down_sync(unsigned mask, T value, unsigned distance,                \
                                                   int width = warpSize) {                                   \
    return kernelc::shuffle_down(value, distance, mask, width);                                              \
  }                                                                                                          \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {  \
    return kernelc::shuffle_xor(value, bits, mask, width);                                                   \
  }

#define KERNELC_DETAIL_SHUFFLES_AND_MATCHES(T)                                                               \
  KERNELC_DETAIL_SHUFFLES(T)                                                                                 \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline unsigned __match_any_sync(unsigned mask, T value) {                          \
    return kernelc::match_any(value, mask);                                                                  \
  }                                                                                                          \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {          \
    *all_equal = kernelc::match_all(value, mask);                                                            \
    return *all_equal != 0 ? mask : 0;                                                                       \
  }

#define KERNELC_DETAIL_REDUCTION(name, T)                                                                    \
  [[gnu::always_inline]] inline T __reduce_##name##_sync(unsigned mask, T value) {                           \
    return kernelc::warp_reduce_##name(value, mask);                                                         \
  }

KERNELC_DETAIL_SHUFFLES_AND_MATCHES(int)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(unsigned)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(long)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(unsigned long)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(long long)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(unsigned long long)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(float)
KERNELC_DETAIL_SHUFFLES_AND_MATCHES(double)
KERNELC_DETAIL_SHUFFLES(__half)
KERNELC_DETAIL_SHUFFLES(__half2)
KERNELC_DETAIL_SHUFFLES(__nv_bfloat16)
KERNELC_DETAIL_SHUFFLES(__nv_bfloat162)

KERNELC_DETAIL_REDUCTION(add, int)
KERNELC_DETAIL_REDUCTION(min, int)
KERNELC_DETAIL_REDUCTION(max, int)
KERNELC_DETAIL_REDUCTION(add, unsigned)
KERNELC_DETAIL_REDUCTION(min, unsigned)
KERNELC_DETAIL_REDUCTION(max, unsigned)
KERNELC_DETAIL_REDUCTION(and, unsigned)
KERNELC_DETAIL_REDUCTION(or, unsigned)
KERNELC_DETAIL_REDUCTION(xor, unsigned)

#undef KERNELC_DETAIL_SHUFFLES
#undef KERNELC_DETAIL_SHUFFLES_AND_MATCHES
#undef KERNELC_DETAIL_REDUCTION

/// A `kernel_error`, after which the GPU is still usable.
[[noreturn, gnu::always_inline]] inline void __trap() { __builtin_trap(); }

/// The multiprocessor's cycles, or on the CPU device the processor's.
inline long long clock64() {
  return kernelc::on_gpu() ? kernelc::inline_ptx<long long>("mov.u64 %0, %%clock64;")
                           : static_cast<long long>(__builtin_readcyclecounter());
}

/// CUDA promises no least time, and the CPU device takes none.
inline void __nanosleep(unsigned nanoseconds) {
  if (kernelc::on_gpu())
    kernelc::inline_ptx<void>("nanosleep.u32 %0;", nanoseconds);
}
