// The integer intrinsics, and `min` and `max`.
#pragma once

#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/detail/cuda/vector_types.hpp>

#include <bit>
#include <cstdint>

// As in arithmetic, an unsigned operand makes the other one unsigned. These are no templates, so that they
// win over `std::min` after `using namespace std`.
#define KERNELC_DETAIL_EXTREMES(prefix, Result, A, B)                                                        \
  constexpr Result prefix##min(A a, B b) {                                                                   \
    return static_cast<Result>(b) < static_cast<Result>(a) ? static_cast<Result>(b)                          \
                                                           : static_cast<Result>(a);                         \
  }                                                                                                          \
  constexpr Result prefix##max(A a, B b) {                                                                   \
    return static_cast<Result>(a) < static_cast<Result>(b) ? static_cast<Result>(b)                          \
                                                           : static_cast<Result>(a);                         \
  }
#define KERNELC_DETAIL_MIXED_EXTREMES(T)                                                                     \
  KERNELC_DETAIL_EXTREMES(, T, T, T)                                                                         \
  KERNELC_DETAIL_EXTREMES(, unsigned T, unsigned T, T)                                                       \
  KERNELC_DETAIL_EXTREMES(, unsigned T, T, unsigned T)                                                       \
  KERNELC_DETAIL_EXTREMES(, unsigned T, unsigned T, unsigned T)

KERNELC_DETAIL_MIXED_EXTREMES(int)
KERNELC_DETAIL_MIXED_EXTREMES(long)
KERNELC_DETAIL_MIXED_EXTREMES(long long)
KERNELC_DETAIL_EXTREMES(u, unsigned, unsigned, unsigned)
KERNELC_DETAIL_EXTREMES(ll, long long, long long, long long)
KERNELC_DETAIL_EXTREMES(ull, unsigned long long, unsigned long long, unsigned long long)

#undef KERNELC_DETAIL_EXTREMES
#undef KERNELC_DETAIL_MIXED_EXTREMES

// These prefer a number to a NaN.
inline float min(float a, float b) { return __builtin_fminf(a, b); }
inline float max(float a, float b) { return __builtin_fmaxf(a, b); }
inline double min(double a, double b) { return __builtin_fmin(a, b); }
inline double max(double a, double b) { return __builtin_fmax(a, b); }
inline double min(float a, double b) { return __builtin_fmin(a, b); }
inline double max(float a, double b) { return __builtin_fmax(a, b); }
inline double min(double a, float b) { return __builtin_fmin(a, b); }
inline double max(double a, float b) { return __builtin_fmax(a, b); }

// Bits.

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
inline unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
inline unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
inline unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

/// The position of the `count`th set bit from `base` on, downwards if `count` is negative; all ones if there
/// is none.
inline unsigned __fns(unsigned mask, unsigned base, int count) {
  if (kernelc::on_gpu())
    return kernelc::detail::cuda::compute<unsigned>("fns.b32 %0, %1, %2, %3;", mask, base, count);
  if (count == 0)
    return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const int step = count > 0 ? 1 : -1;
  for (unsigned position = base; position < 32; position += step)
    if ((mask >> position & 1) != 0 && (count -= step) == 0)
      return position;
  return ~0U;
}

/// Each of the four low digits of `selector`, in hexadecimal, picks one of the eight bytes of `low` and
/// `high`.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  if (kernelc::on_gpu())
    return kernelc::detail::cuda::compute<unsigned>("prmt.b32 %0, %1, %2, %3;", low, high, selector & 0x7777);
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i)
    result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

// These shift `high` and `low` as one number. The plain forms wrap the distance at 32, and the `c` forms stop
// there.
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned distance) {
  return __builtin_elementwise_fshl(high, low, distance);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned distance) {
  return __builtin_elementwise_fshr(high, low, distance);
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned distance) {
  return distance < 32 ? __funnelshift_l(low, high, distance) : low;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned distance) {
  return distance < 32 ? __funnelshift_r(low, high, distance) : high;
}

// Products.

inline unsigned __umul24(unsigned a, unsigned b) {
  return kernelc::on_gpu() ? kernelc::detail::cuda::compute<unsigned>("mul24.lo.u32 %0, %1, %2;", a, b)
                           : (a & 0xffffff) * (b & 0xffffff);
}
inline int __mul24(int a, int b) {
  return kernelc::on_gpu() ? kernelc::detail::cuda::compute<int>("mul24.lo.s32 %0, %1, %2;", a, b)
                           : static_cast<int>(std::int64_t{a << 8 >> 8} * (b << 8 >> 8));
}
inline int __mulhi(int a, int b) { return static_cast<int>(std::int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(std::uint64_t{a} * b >> 32); }
inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(__int128_t{a} * b >> 64);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__uint128_t{a} * b >> 64);
}

// Means, which do not overflow. The `r` forms round up.
inline int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
inline int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

/// `|a - b| + sum`.
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return max(a, b) - min(a, b) + sum; }
inline unsigned __sad(int a, int b, unsigned sum) {
  return static_cast<unsigned>(max(a, b)) - static_cast<unsigned>(min(a, b)) + sum;
}
