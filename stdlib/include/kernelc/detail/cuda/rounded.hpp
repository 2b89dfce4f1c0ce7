// Arithmetic and conversions whose names say how they round, such as `__fadd_rz` and `__float2int_rn`, and
// the casts of bits. The arithmetic is never fused with its neighbours.
#pragma once

#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/detail/cuda/soft_float.hpp>

#include <bit>
#include <cstdint>

// Each of these calls `define` with CUDA's suffix for a mode, then PTX's, then the further arguments.
#define KERNELC_DETAIL_DIRECTED_MODES(define, ...)                                                           \
  define(rz, "rz", __VA_ARGS__) define(ru, "rp", __VA_ARGS__) define(rd, "rm", __VA_ARGS__)
#define KERNELC_DETAIL_ALL_MODES(define, ...)                                                                \
  define(rn, "rn", __VA_ARGS__) KERNELC_DETAIL_DIRECTED_MODES(define, __VA_ARGS__)

// A function's body: `instruction` on a GPU, and `soft` elsewhere.
#define KERNELC_DETAIL_ROUNDED(Result, instruction, soft, mode, ...)                                         \
  {                                                                                                          \
    using namespace kernelc::detail::cuda;                                                                   \
    return kernelc::on_gpu() ? compute<Result>(instruction, __VA_ARGS__)                                     \
                             : soft(__VA_ARGS__, rounding::mode);                                            \
  }

// Templates, so that only those in use are compiled.
// clang-format off
#define KERNELC_DETAIL_ARITHMETIC(mode, ptx_mode, letter, T, type)                                           \
  template <class = void> T __##letter##add_##mode(T a, T b)                                                 \
    KERNELC_DETAIL_ROUNDED(T, "add." ptx_mode type " %0, %1, %2;", soft_add, mode, a, b)                     \
  template <class = void> T __##letter##sub_##mode(T a, T b)                                                 \
    KERNELC_DETAIL_ROUNDED(T, "sub." ptx_mode type " %0, %1, %2;", soft_sub, mode, a, b)                     \
  template <class = void> T __##letter##mul_##mode(T a, T b)                                                 \
    KERNELC_DETAIL_ROUNDED(T, "mul." ptx_mode type " %0, %1, %2;", soft_mul, mode, a, b)                     \
  template <class = void> T __##letter##div_##mode(T a, T b)                                                 \
    KERNELC_DETAIL_ROUNDED(T, "div." ptx_mode type " %0, %1, %2;", soft_div, mode, a, b)                     \
  template <class = void> T __##letter##rcp_##mode(T x)                                                      \
    KERNELC_DETAIL_ROUNDED(T, "rcp." ptx_mode type " %0, %1;", soft_rcp, mode, x)                            \
  template <class = void> T __##letter##sqrt_##mode(T x)                                                     \
    KERNELC_DETAIL_ROUNDED(T, "sqrt." ptx_mode type " %0, %1;", soft_sqrt, mode, x)
// clang-format on
#define KERNELC_DETAIL_FUSED(mode, ptx_mode, name, T, type)                                                  \
  template <class = void>                                                                                    \
  T name##_##mode(T a, T b, T c)                                                                             \
      KERNELC_DETAIL_ROUNDED(T, "fma." ptx_mode type " %0, %1, %2, %3;", soft_fma<T>, mode, a, b, c)
#define KERNELC_DETAIL_TO_FLOAT(mode, ptx_mode, name, To, From, types)                                       \
  template <class = void>                                                                                    \
  To name##_##mode(From x)                                                                                   \
      KERNELC_DETAIL_ROUNDED(To, "cvt." ptx_mode types " %0, %1;", soft_convert<To>, mode, x)
#define KERNELC_DETAIL_TO_INTEGER(mode, ptx_mode, name, To, From, types)                                     \
  template <class = void>                                                                                    \
  To name##_##mode(From x)                                                                                   \
      KERNELC_DETAIL_ROUNDED(To, "cvt." ptx_mode "i" types " %0, %1;", soft_to_integer<To>, mode, x)
#define KERNELC_DETAIL_CONVERSIONS(name, Integer, type)                                                      \
  KERNELC_DETAIL_ALL_MODES(KERNELC_DETAIL_TO_INTEGER, __float2##name, Integer, float, type ".f32")           \
  KERNELC_DETAIL_ALL_MODES(KERNELC_DETAIL_TO_INTEGER, __double2##name, Integer, double, type ".f64")         \
  KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_TO_FLOAT, __##name##2float, float, Integer, ".f32" type)      \
  inline float __##name##2float_rn(Integer x) { return static_cast<float>(x); }                              \
  inline double __##name##2double_rn(Integer x) { return static_cast<double>(x); }

KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_ARITHMETIC, f, float, ".f32")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_ARITHMETIC, d, double, ".f64")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_FUSED, __fmaf, float, ".f32")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_FUSED, __fmaf_ieee, float, ".f32")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_FUSED, __fma, double, ".f64")
KERNELC_DETAIL_CONVERSIONS(int, int, ".s32")
KERNELC_DETAIL_CONVERSIONS(uint, unsigned, ".u32")
KERNELC_DETAIL_CONVERSIONS(ll, long long, ".s64")
KERNELC_DETAIL_CONVERSIONS(ull, unsigned long long, ".u64")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_TO_FLOAT, __ll2double, double, long long, ".f64.s64")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_TO_FLOAT, __ull2double, double, unsigned long long, ".f64.u64")
KERNELC_DETAIL_DIRECTED_MODES(KERNELC_DETAIL_TO_FLOAT, __double2float, float, double, ".f32.f64")

// Rounding to the nearest is what C++ does, whatever the options of the file say.
#pragma float_control(precise, on, push)
#pragma clang fp contract(off)

#define KERNELC_DETAIL_NEAREST(letter, T)                                                                    \
  inline T __##letter##add_rn(T a, T b) { return a + b; }                                                    \
  inline T __##letter##sub_rn(T a, T b) { return a - b; }                                                    \
  inline T __##letter##mul_rn(T a, T b) { return a * b; }                                                    \
  inline T __##letter##div_rn(T a, T b) { return a / b; }                                                    \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }                                                         \
  inline T __##letter##sqrt_rn(T x) { return __builtin_elementwise_sqrt(x); }

KERNELC_DETAIL_NEAREST(f, float)
KERNELC_DETAIL_NEAREST(d, double)
inline float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float __fmaf_ieee_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }
inline float __frsqrt_rn(float x) { return static_cast<float>(1 / __dsqrt_rn(x)); }
inline float __double2float_rn(double x) { return static_cast<float>(x); }

#pragma float_control(pop)

#undef KERNELC_DETAIL_ARITHMETIC
#undef KERNELC_DETAIL_FUSED
#undef KERNELC_DETAIL_TO_FLOAT
#undef KERNELC_DETAIL_TO_INTEGER
#undef KERNELC_DETAIL_CONVERSIONS
#undef KERNELC_DETAIL_NEAREST

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(std::int64_t{high} << 32 | static_cast<unsigned>(low));
}
