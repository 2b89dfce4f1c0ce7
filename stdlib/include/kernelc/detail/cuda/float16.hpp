// The intrinsics of <cuda_fp16.h> and <cuda_bf16.h>. The two sets differ only in their types and in one word
// of the conversions' names.
#pragma once

#include <kernelc/detail/cuda/fast_math.hpp>
#include <kernelc/detail/cuda/float16_arithmetic.hpp>
#include <kernelc/detail/cuda/packed_integers.hpp>
#include <kernelc/detail/cuda/rounded.hpp>
#include <kernelc/detail/cuda/vector_types.hpp>

#include <bit>
#include <math.h>

// All are templates, so that only those in use are compiled. None is deduced, so that their arguments
// convert.
#define KERNELC_DETAIL_INTRINSIC                                                                             \
  template <class = void>                                                                                    \
  inline

#define KERNELC_DETAIL_NUMBER __half
#define KERNELC_DETAIL_PAIR __half2
#include <kernelc/detail/cuda/float16_functions.def>

#define KERNELC_DETAIL_NUMBER __nv_bfloat16
#define KERNELC_DETAIL_PAIR __nv_bfloat162
#include <kernelc/detail/cuda/float16_functions.def>

// `word` is the type's part of each name. Every 16-bit number is a `float`, so an integer comes from that.
#define KERNELC_DETAIL_TO_INTEGERS(mode, ptx_mode, word, Number)                                             \
  KERNELC_DETAIL_INTRINSIC int __##word##2int_##mode(Number x) { return __float2int_##mode(x); }             \
  KERNELC_DETAIL_INTRINSIC unsigned __##word##2uint_##mode(Number x) { return __float2uint_##mode(x); }      \
  KERNELC_DETAIL_INTRINSIC long long __##word##2ll_##mode(Number x) { return __float2ll_##mode(x); }         \
  KERNELC_DETAIL_INTRINSIC unsigned long long __##word##2ull_##mode(Number x) {                              \
    return __float2ull_##mode(x);                                                                            \
  }                                                                                                          \
  KERNELC_DETAIL_INTRINSIC short __##word##2short_##mode(Number x) {                                         \
    return static_cast<short>(kernelc::detail::cuda::saturate<short>(__float2int_##mode(x)));                \
  }                                                                                                          \
  KERNELC_DETAIL_INTRINSIC unsigned short __##word##2ushort_##mode(Number x) {                               \
    return static_cast<unsigned short>(                                                                      \
        kernelc::detail::cuda::saturate<unsigned short>(__float2int_##mode(x)));                             \
  }

// Rounding twice in one direction is the same as rounding once, so `to_float` may round too.
#define KERNELC_DETAIL_DIRECTED(mode, ptx_mode, name, Number, From, to_float)                                \
  KERNELC_DETAIL_INTRINSIC Number name##_##mode(From x) {                                                    \
    return kernelc::detail::cuda::narrow_directed<Number>(to_float(mode),                                    \
                                                          kernelc::detail::cuda::rounding::mode);            \
  }
#define KERNELC_DETAIL_FROM(name, Number, From, to_float)                                                    \
  KERNELC_DETAIL_INTRINSIC Number name##_rn(From x) { return x; }                                            \
  KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_DIRECTED, name, Number, From, KERNELC_DETAIL_##to_float)
#define KERNELC_DETAIL_EXACT(mode) static_cast<float>(x)
#define KERNELC_DETAIL_SIGNED(mode) __ll2float_##mode(x)
#define KERNELC_DETAIL_UNSIGNED(mode) __ull2float_##mode(x)

#define KERNELC_DETAIL_CONVERSIONS(word, Number, Pair)                                                       \
  KERNELC_DETAIL_ALL_MODES(KERNELC_DETAIL_TO_INTEGERS, word, Number)                                         \
  KERNELC_DETAIL_INTRINSIC signed char __##word##2char_rz(Number x) {                                        \
    return static_cast<signed char>(kernelc::detail::cuda::saturate<signed char>(__float2int_rz(x)));        \
  }                                                                                                          \
  KERNELC_DETAIL_INTRINSIC unsigned char __##word##2uchar_rz(Number x) {                                     \
    return static_cast<unsigned char>(kernelc::detail::cuda::saturate<unsigned char>(__float2int_rz(x)));    \
  }                                                                                                          \
  KERNELC_DETAIL_FROM(__float2##word, Number, float, EXACT)                                                  \
  KERNELC_DETAIL_FROM(__short2##word, Number, short, EXACT)                                                  \
  KERNELC_DETAIL_FROM(__ushort2##word, Number, unsigned short, EXACT)                                        \
  KERNELC_DETAIL_FROM(__int2##word, Number, int, SIGNED)                                                     \
  KERNELC_DETAIL_FROM(__uint2##word, Number, unsigned, SIGNED)                                               \
  KERNELC_DETAIL_FROM(__ll2##word, Number, long long, SIGNED)                                                \
  KERNELC_DETAIL_FROM(__ull2##word, Number, unsigned long long, UNSIGNED)                                    \
  KERNELC_DETAIL_INTRINSIC Number __float2##word(float x) { return x; }                                      \
  KERNELC_DETAIL_INTRINSIC Number __double2##word(double x) { return x; }                                    \
  KERNELC_DETAIL_INTRINSIC float __##word##2float(Number x) { return x; }                                    \
  KERNELC_DETAIL_INTRINSIC short __##word##_as_short(Number x) { return static_cast<short>(x.bits()); }      \
  KERNELC_DETAIL_INTRINSIC unsigned short __##word##_as_ushort(Number x) { return x.bits(); }                \
  KERNELC_DETAIL_INTRINSIC Number __short_as_##word(short bits) {                                            \
    return Number::from_bits(static_cast<unsigned short>(bits));                                             \
  }                                                                                                          \
  KERNELC_DETAIL_INTRINSIC Number __ushort_as_##word(unsigned short bits) {                                  \
    return Number::from_bits(bits);                                                                          \
  }                                                                                                          \
  KERNELC_DETAIL_INTRINSIC Pair make_##word##2(Number low, Number high) { return {low, high}; }              \
  KERNELC_DETAIL_INTRINSIC Pair __halves2##word##2(Number low, Number high) { return {low, high}; }          \
  KERNELC_DETAIL_INTRINSIC Pair __##word##2##word##2(Number x) { return {x, x}; }                            \
  KERNELC_DETAIL_INTRINSIC Pair __float2##word##2_rn(float x) { return {x, x}; }                             \
  KERNELC_DETAIL_INTRINSIC Pair __floats2##word##2_rn(float low, float high) { return {low, high}; }         \
  KERNELC_DETAIL_INTRINSIC Pair __float22##word##2_rn(float2 both) { return {both.x, both.y}; }              \
  KERNELC_DETAIL_INTRINSIC float2 __##word##22float2(Pair both) { return {both.x, both.y}; }                 \
  KERNELC_DETAIL_INTRINSIC Number __low2##word(Pair both) { return both.x; }                                 \
  KERNELC_DETAIL_INTRINSIC Number __high2##word(Pair both) { return both.y; }                                \
  KERNELC_DETAIL_INTRINSIC Pair __low2##word##2(Pair both) { return {both.x, both.x}; }                      \
  KERNELC_DETAIL_INTRINSIC Pair __high2##word##2(Pair both) { return {both.y, both.y}; }                     \
  KERNELC_DETAIL_INTRINSIC Pair __lows2##word##2(Pair a, Pair b) { return {a.x, b.x}; }                      \
  KERNELC_DETAIL_INTRINSIC Pair __highs2##word##2(Pair a, Pair b) { return {a.y, b.y}; }

KERNELC_DETAIL_CONVERSIONS(half, __half, __half2)
KERNELC_DETAIL_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)

#undef KERNELC_DETAIL_INTRINSIC
#undef KERNELC_DETAIL_TO_INTEGERS
#undef KERNELC_DETAIL_DIRECTED
#undef KERNELC_DETAIL_FROM
#undef KERNELC_DETAIL_EXACT
#undef KERNELC_DETAIL_SIGNED
#undef KERNELC_DETAIL_UNSIGNED
#undef KERNELC_DETAIL_CONVERSIONS
