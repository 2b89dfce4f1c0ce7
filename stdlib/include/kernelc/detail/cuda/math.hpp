// The functions that CUDA adds to <math.h>. `rsqrt` is nvcc's instruction. The others may differ from
// NVIDIA's in the last bits.
#pragma once

#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/detail/cuda/fast_math.hpp>
#include <kernelc/detail/cuda/special_functions.hpp>

#include <concepts>
#include <math.h>
#include <numbers>
#include <type_traits>
#include <utility>

// Newer versions of glibc declare some of these names, for functions that device code cannot call.
#if __GLIBC_PREREQ(2, 41)
#define sinpi kernelc_sinpi
#define sinpif kernelc_sinpif
#define cospi kernelc_cospi
#define cospif kernelc_cospif
#endif
#if __GLIBC_PREREQ(2, 42)
#define rsqrt kernelc_rsqrt
#define rsqrtf kernelc_rsqrtf
#endif

namespace kernelc::detail::cuda {

/// What the functions without an `f` return for an argument of type `T`.
template <class T>
using real_for = std::conditional_t<is_float<decltype(std::sqrt(std::declval<T>()))>, float, double>;

} // namespace kernelc::detail::cuda

// All are templates, so they give way to a program's own functions of the same names.
#define KERNELC_DETAIL_FUNCTION(name, float_name, expression)                                                \
  template <std::convertible_to<double> T>                                                                   \
  kernelc::detail::cuda::real_for<T> name(T argument) {                                                      \
    using namespace kernelc::detail::cuda;                                                                   \
    const auto x = static_cast<real_for<T>>(argument);                                                       \
    return expression;                                                                                       \
  }                                                                                                          \
  template <class = void>                                                                                    \
  float float_name(float x) {                                                                                \
    return name(x);                                                                                          \
  }

KERNELC_DETAIL_FUNCTION(sinpi, sinpif, sine_of_turns(x, 0))
KERNELC_DETAIL_FUNCTION(cospi, cospif, sine_of_turns(x, 1))
KERNELC_DETAIL_FUNCTION(rcbrt, rcbrtf, 1 / cbrt(x))
KERNELC_DETAIL_FUNCTION(erfcx, erfcxf, scaled_erfc(x))
KERNELC_DETAIL_FUNCTION(erfinv, erfinvf, inverse_erf(x))
KERNELC_DETAIL_FUNCTION(erfcinv, erfcinvf, inverse_erfc(x))
KERNELC_DETAIL_FUNCTION(normcdf, normcdff, normal_distribution(x))
KERNELC_DETAIL_FUNCTION(normcdfinv, normcdfinvf, 0 - std::numbers::sqrt2_v<real_for<T>> * inverse_erfc(2 * x))
KERNELC_DETAIL_FUNCTION(cyl_bessel_i0, cyl_bessel_i0f, modified_bessel<0>(x))
KERNELC_DETAIL_FUNCTION(cyl_bessel_i1, cyl_bessel_i1f, modified_bessel<1>(x))

#undef KERNELC_DETAIL_FUNCTION

template <class = void>
float rsqrtf(float x) {
  return kernelc::detail::cuda::fast_rsqrt(x);
}

template <std::convertible_to<double> T>
kernelc::detail::cuda::real_for<T> rsqrt(T x) {
  if constexpr (std::is_same_v<kernelc::detail::cuda::real_for<T>, float>)
    return rsqrtf(x);
  else
    return kernelc::on_gpu()
               ? kernelc::detail::cuda::compute<double>("rsqrt.approx.f64 %0, %1;", static_cast<double>(x))
               : 1 / sqrt(static_cast<double>(x));
}

#define KERNELC_DETAIL_SEVERAL(suffix, T)                                                                    \
  template <class = void>                                                                                    \
  T norm##suffix(int count, const T* elements) {                                                             \
    return kernelc::detail::cuda::length_of(count, elements, /*is_reciprocal=*/false);                       \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T rnorm##suffix(int count, const T* elements) {                                                            \
    return kernelc::detail::cuda::length_of(count, elements, /*is_reciprocal=*/true);                        \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T rhypot##suffix(T x, T y) {                                                                               \
    const T all[] = {x, y};                                                                                  \
    return rnorm##suffix(2, all);                                                                            \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T norm3d##suffix(T x, T y, T z) {                                                                          \
    const T all[] = {x, y, z};                                                                               \
    return norm##suffix(3, all);                                                                             \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T rnorm3d##suffix(T x, T y, T z) {                                                                         \
    const T all[] = {x, y, z};                                                                               \
    return rnorm##suffix(3, all);                                                                            \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T norm4d##suffix(T x, T y, T z, T w) {                                                                     \
    const T all[] = {x, y, z, w};                                                                            \
    return norm##suffix(4, all);                                                                             \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T rnorm4d##suffix(T x, T y, T z, T w) {                                                                    \
    const T all[] = {x, y, z, w};                                                                            \
    return rnorm##suffix(4, all);                                                                            \
  }                                                                                                          \
  template <class = void>                                                                                    \
  void sincospi##suffix(T x, T* sine, T* cosine) {                                                           \
    *sine = sinpi(x);                                                                                        \
    *cosine = cospi(x);                                                                                      \
  }

KERNELC_DETAIL_SEVERAL(, double)
KERNELC_DETAIL_SEVERAL(f, float)

#undef KERNELC_DETAIL_SEVERAL

template <class = void>
void sincospi(float x, float* sine, float* cosine) {
  sincospif(x, sine, cosine);
}
template <class = void>
void sincos(float x, float* sine, float* cosine) {
  sincosf(x, sine, cosine);
}
template <class = void>
float fdividef(float x, float y) {
  return x / y;
}

// C has these for `double` alone.
#define KERNELC_DETAIL_FOR_FLOAT(name)                                                                       \
  template <std::same_as<float> T>                                                                           \
  T name(T x) {                                                                                              \
    return name##f(x);                                                                                       \
  }

KERNELC_DETAIL_FOR_FLOAT(exp10)
KERNELC_DETAIL_FOR_FLOAT(j0)
KERNELC_DETAIL_FOR_FLOAT(j1)
KERNELC_DETAIL_FOR_FLOAT(y0)
KERNELC_DETAIL_FOR_FLOAT(y1)

#undef KERNELC_DETAIL_FOR_FLOAT

template <std::same_as<float> T>
T jn(int order, T x) {
  return jnf(order, x);
}
template <std::same_as<float> T>
T yn(int order, T x) {
  return ynf(order, x);
}
