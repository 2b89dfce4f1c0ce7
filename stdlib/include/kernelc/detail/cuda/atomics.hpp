// `atomicAdd` and its relatives, each also with the suffixes `_block` and `_system`.
#pragma once

#include <kernelc/atomics.hpp>
#include <kernelc/detail/cuda/float16_types.hpp>
#include <kernelc/detail/cuda/vector_types.hpp>

namespace kernelc::detail::cuda {

template <class T>
T atomic_sub(T& x, T value, atomic_scope scope) {
  return kernelc::atomic_add(x, static_cast<T>(0U - static_cast<unsigned>(value)), scope);
}

// These two have no scope of their own in Clang, which makes them atomic for the whole system.

/// Counts from 0 up to `limit`, and then starts again.
inline unsigned atomic_inc(unsigned& x, unsigned limit, atomic_scope) {
  return __atomic_fetch_uinc(&x, limit, __ATOMIC_RELAXED);
}

/// Counts from `limit` down to 0, and then starts again.
inline unsigned atomic_dec(unsigned& x, unsigned limit, atomic_scope) {
  return __atomic_fetch_udec(&x, limit, __ATOMIC_RELAXED);
}

/// Each element is atomic by itself, which is all that CUDA promises.
template <class Vector>
Vector atomic_add_elements(Vector& x, Vector value, atomic_scope scope) {
  Vector old;
  old.x = kernelc::atomic_add(x.x, value.x, scope);
  old.y = kernelc::atomic_add(x.y, value.y, scope);
  if constexpr (requires { x.w; }) {
    old.z = kernelc::atomic_add(x.z, value.z, scope);
    old.w = kernelc::atomic_add(x.w, value.w, scope);
  }
  return old;
}

} // namespace kernelc::detail::cuda

// Overloads rather than deduced templates, so that the value converts. Being templates at all, they give way
// to a program's own definition, such as an `atomicAdd` of doubles for old GPUs.
#define KERNELC_DETAIL_UPDATE(name, scope, function, T)                                                      \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline T name(T* address, T value) {                                                \
    return kernelc::function(*address, value, kernelc::atomic_scope::scope);                                 \
  }
#define KERNELC_DETAIL_SWAP(name, scope, function, T)                                                        \
  template <class = void>                                                                                    \
  [[gnu::always_inline]] inline T name(T* address, T expected, T value) {                                    \
    return kernelc::function(*address, expected, value, kernelc::atomic_scope::scope);                       \
  }

#define KERNELC_DETAIL_ATOMIC(form, name, function, T)                                                       \
  KERNELC_DETAIL_##form(name, device, function, T) KERNELC_DETAIL_##form(name##_block, block, function, T)   \
      KERNELC_DETAIL_##form(name##_system, system, function, T)

#define KERNELC_DETAIL_INTEGER_ATOMIC(form, name, function)                                                  \
  KERNELC_DETAIL_ATOMIC(form, name, function, int)                                                           \
  KERNELC_DETAIL_ATOMIC(form, name, function, unsigned)                                                      \
  KERNELC_DETAIL_ATOMIC(form, name, function, long long)                                                     \
  KERNELC_DETAIL_ATOMIC(form, name, function, unsigned long long)

KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicAdd, atomic_add)
KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicMin, atomic_min)
KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicMax, atomic_max)
KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicAnd, atomic_and)
KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicOr, atomic_or)
KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicXor, atomic_xor)
KERNELC_DETAIL_INTEGER_ATOMIC(UPDATE, atomicExch, atomic_exchange)
KERNELC_DETAIL_INTEGER_ATOMIC(SWAP, atomicCAS, atomic_cas)

KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, atomic_add, float)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, atomic_add, double)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, atomic_add, __half)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, atomic_add, __nv_bfloat16)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, detail::cuda::atomic_add_elements, __half2)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, detail::cuda::atomic_add_elements, __nv_bfloat162)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, detail::cuda::atomic_add_elements, float2)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicAdd, detail::cuda::atomic_add_elements, float4)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicExch, atomic_exchange, float)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicSub, detail::cuda::atomic_sub, int)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicSub, detail::cuda::atomic_sub, unsigned)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicInc, detail::cuda::atomic_inc, unsigned)
KERNELC_DETAIL_ATOMIC(UPDATE, atomicDec, detail::cuda::atomic_dec, unsigned)

#undef KERNELC_DETAIL_UPDATE
#undef KERNELC_DETAIL_SWAP
#undef KERNELC_DETAIL_ATOMIC
#undef KERNELC_DETAIL_INTEGER_ATOMIC

template <class = void>
unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
