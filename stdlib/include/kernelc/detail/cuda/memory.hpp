// Fences, loads and stores with cache hints, copies to shared memory, and address spaces.
#pragma once

#include <kernelc/atomics.hpp>
#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/memory_access.hpp>

#include <cstddef>
#include <type_traits>

[[gnu::always_inline]] inline void __threadfence_block() { kernelc::fence_block(); }
[[gnu::always_inline]] inline void __threadfence() { kernelc::fence_device(); }
[[gnu::always_inline]] inline void __threadfence_system() { kernelc::fence_system(); }

/// A plain load: the tuned entry uses the read-only cache wherever it can.
template <class T>
[[gnu::always_inline]] inline T __ldg(const T* address) {
  return *address;
}

#define KERNELC_DETAIL_LOAD(name, hint)                                                                      \
  template <class T>                                                                                         \
  [[gnu::always_inline]] inline T name(const T* address) {                                                   \
    return kernelc::load_hinted<kernelc::cache_hint::hint>(address);                                         \
  }
#define KERNELC_DETAIL_STORE(name, hint)                                                                     \
  template <class T>                                                                                         \
  [[gnu::always_inline]] inline void name(T* address, std::type_identity_t<T> value) {                       \
    kernelc::store_hinted<kernelc::cache_hint::hint>(address, value);                                        \
  }

KERNELC_DETAIL_LOAD(__ldca, all_levels)
KERNELC_DETAIL_LOAD(__ldcg, l2_only)
KERNELC_DETAIL_LOAD(__ldcs, streaming)
KERNELC_DETAIL_LOAD(__ldlu, last_use)
KERNELC_DETAIL_STORE(__stwb, all_levels)
KERNELC_DETAIL_STORE(__stcg, l2_only)
KERNELC_DETAIL_STORE(__stcs, streaming)
KERNELC_DETAIL_STORE(__stwt, write_through)

#undef KERNELC_DETAIL_LOAD
#undef KERNELC_DETAIL_STORE

/// Reads memory again at each call.
template <class T>
T __ldcv(const T* address) {
  constexpr std::size_t width = alignof(T) < 8 ? alignof(T) : 8;
  using word [[gnu::may_alias]] = unsigned _BitInt(8 * width);
  word words[sizeof(T) / width];
  for (std::size_t i = 0; i < sizeof(T) / width; ++i)
    words[i] = reinterpret_cast<const volatile word*>(address)[i];
  return __builtin_bit_cast(T, words);
}

/// `bytes` is 4, 8 or 16. The last `zeros` of them are not read, and become zero.
[[gnu::always_inline]] inline void __pipeline_memcpy_async(void* to_shared, const void* from,
                                                           std::size_t bytes, std::size_t zeros = 0) {
  if (bytes == 4)
    kernelc::copy_async<4>(to_shared, from, 4 - zeros);
  else if (bytes == 8)
    kernelc::copy_async<8>(to_shared, from, 8 - zeros);
  else if (bytes == 16)
    kernelc::copy_async<16>(to_shared, from, 16 - zeros);
  else
    __builtin_trap();
}

[[gnu::always_inline]] inline void __pipeline_commit() { kernelc::commit_copies(); }

/// The instruction takes a constant. Above `Most`, this waits for more batches than it must.
template <unsigned Most = 8>
[[gnu::always_inline]] inline void __pipeline_wait_prior(std::size_t pending) {
  if constexpr (Most > 0)
    if (pending < Most)
      return __pipeline_wait_prior<Most - 1>(pending);
  kernelc::wait_for_copies<Most>();
}

// The CPU device has one address space. There a conversion keeps the address, and a question is a
// `kernel_error`.
#define KERNELC_DETAIL_SPACE(name, question, space)                                                          \
  inline std::size_t __cvta_generic_to_##name(const void* address) {                                         \
    return kernelc::on_gpu()                                                                                 \
               ? kernelc::detail::cuda::compute<std::size_t>("cvta.to." space ".u64 %0, %1;", address)       \
               : reinterpret_cast<std::size_t>(address);                                                     \
  }                                                                                                          \
  inline void* __cvta_##name##_to_generic(std::size_t offset) {                                              \
    return reinterpret_cast<void*>(kernelc::on_gpu() ? kernelc::detail::cuda::compute<std::size_t>(          \
                                                           "cvta." space ".u64 %0, %1;", offset)             \
                                                     : offset);                                              \
  }                                                                                                          \
  inline unsigned question(const void* address) {                                                            \
    return kernelc::detail::cuda::compute<unsigned>(                                                         \
        "{ .reg .pred p; isspacep." space " p, %1; selp.u32 %0, 1, 0, p; }", address);                       \
  }

KERNELC_DETAIL_SPACE(global, __isGlobal, "global")
KERNELC_DETAIL_SPACE(shared, __isShared, "shared")
KERNELC_DETAIL_SPACE(local, __isLocal, "local")

#undef KERNELC_DETAIL_SPACE
