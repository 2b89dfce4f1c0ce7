// The functions that CUDA adds to <math.h>. `rsqrt` is nvcc's instruction. The others are computed in
// `double`, also for `float`, and may differ from NVIDIA's in the last bits.
#pragma once

#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/detail/cuda/fast_math.hpp>

#include <concepts>
#include <math.h>
#include <numbers>
#include <type_traits>

namespace kernelc::detail::cuda {

inline constexpr double two_by_root_of_pi = 2 * std::numbers::inv_sqrtpi;

/// The sine of `x` half turns and `quarters` quarter turns.
inline double sine_of_turns(double x, int quarters) {
  if (!__builtin_isfinite(x))
    return __builtin_nan("");
  // Each step of the reduction is exact.
  const double within_turn = x - 2 * ::trunc(x / 2);
  const double nearest = ::rint(2 * within_turn);
  const double rest = within_turn - nearest / 2;
  const int quadrant = (static_cast<int>(nearest) + quarters) & 3;
  if (rest == 0 && quadrant % 2 == 0)
    return quarters == 0 ? ::copysign(0.0, x) : 0;
  constexpr double rest_of_pi = 0x1.1a62633145c07p-53;
  const double angle = ::fma(rest, std::numbers::pi, rest * rest_of_pi);
  const double size = quadrant % 2 == 0 ? ::sin(angle) : ::cos(angle);
  return quadrant < 2 ? size : -size;
}

inline double scaled_erfc(double x) {
  if (x > 25) { // Where `erfc` soon underflows, eight terms of the asymptotic series suffice.
    double sum = 1;
    for (int odd = 15; odd > 0; odd -= 2)
      sum = 1 - sum * odd / (2 * x * x);
    return sum * std::numbers::inv_sqrtpi / x;
  }
  if (x < -27)
    return __builtin_inf();
  const double square = x * x;
  return ::exp(square) * ::erfc(x) * (1 + ::fma(x, x, -square));
}

/// The x with erf(x) = y to about three digits, from log(1 - y * y). The formula is Winitzki's.
inline double estimate_inverse_erf(double logarithm) {
  constexpr double fit = 0.147;
  const double middle = 2 / (std::numbers::pi * fit) + logarithm / 2;
  return ::sqrt(::sqrt(middle * middle - logarithm / fit) - middle);
}

/// For a `y` of size at most 1/2, by Newton's method.
inline double inverse_erf_near_zero(double y) {
  double x = y / two_by_root_of_pi * (1 + std::numbers::pi / 12 * y * y);
  for (int step = 0; step < 3 && y != 0; ++step)
    x -= (::erf(x) - y) * ::exp(x * x) / two_by_root_of_pi;
  return x;
}

/// For a `y` of at most 1/2, by Newton's method on the logarithm of `erfc`.
inline double inverse_erfc_of_tail(double y) {
  if (y == 0)
    return __builtin_inf();
  const double wanted = ::log(y);
  double x = estimate_inverse_erf(wanted + ::log(2 - y));
  for (int step = 0; step < 3; ++step) {
    const double scaled = scaled_erfc(x);
    x += (::log(scaled) - ::fma(x, x, wanted)) * scaled / two_by_root_of_pi;
  }
  return x;
}

inline double inverse_erf(double y) {
  return ::fabs(y) <= 0.5 ? inverse_erf_near_zero(y) : ::copysign(inverse_erfc_of_tail(1 - ::fabs(y)), y);
}

inline double inverse_erfc(double y) { return y < 0.5 ? inverse_erfc_of_tail(y) : inverse_erf(1 - y); }

inline double normal_distribution(double x) {
  constexpr double factor = -std::numbers::sqrt2 / 2;
  constexpr double rest_of_factor = 0x1.bdd3413b26456p-55;
  const double scaled = x * factor;
  if (!(scaled > 1 && scaled < 30))
    return ::erfc(scaled) / 2;
  // In the tail, the rounding error of the argument would be multiplied many times.
  const double error = ::fma(x, factor, -scaled) + x * rest_of_factor;
  return ::erfc(scaled) / 2 * (1 - 2 * scaled * error);
}

/// The modified Bessel function of the first kind, of order 0 or 1.
inline double modified_bessel(int order, double x) {
  const double size = ::fabs(x);
  double sum = 1;
  if (size < 20) { // The power series.
    for (int k = 40; k > 0; --k)
      sum = 1 + sum * (size / (2 * k)) * (size / (2 * (k + order)));
    return order == 0 ? sum : sum * x / 2;
  }
  for (int k = 30; k > 0; --k) // The asymptotic one.
    sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
  const double root_of_growth = ::exp(size / 2);
  const double value = size > 720
                           ? __builtin_inf()
                           : root_of_growth * sum / ::sqrt(2 * std::numbers::pi * size) * root_of_growth;
  return order == 0 ? value : ::copysign(value, x);
}

template <class Real>
double length(int count, const Real* elements) {
  double result = 0;
  for (int i = 0; i < count; ++i)
    result = ::hypot(result, double{elements[i]});
  return result;
}

} // namespace kernelc::detail::cuda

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
using real_for = std::conditional_t<std::is_same_v<T, float>, float, double>;

} // namespace kernelc::detail::cuda

// All are templates, so they give way to a program's own functions of the same names.
#define KERNELC_DETAIL_FUNCTION(name, float_name, expression)                                                \
  template <std::convertible_to<double> T>                                                                   \
  kernelc::detail::cuda::real_for<T> name(T argument) {                                                      \
    using namespace kernelc::detail::cuda;                                                                   \
    const auto x = static_cast<double>(argument);                                                            \
    return static_cast<real_for<T>>(expression);                                                             \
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
KERNELC_DETAIL_FUNCTION(normcdfinv, normcdfinvf, 0 - std::numbers::sqrt2 * inverse_erfc(2 * x))
KERNELC_DETAIL_FUNCTION(cyl_bessel_i0, cyl_bessel_i0f, modified_bessel(0, x))
KERNELC_DETAIL_FUNCTION(cyl_bessel_i1, cyl_bessel_i1f, modified_bessel(1, x))

#undef KERNELC_DETAIL_FUNCTION

template <class = void>
float rsqrtf(float x) {
  return kernelc::detail::cuda::fast_rsqrt(x);
}

template <std::convertible_to<double> T>
kernelc::detail::cuda::real_for<T> rsqrt(T x) {
  if constexpr (std::is_same_v<T, float>)
    return rsqrtf(x);
  else
    return kernelc::on_gpu()
               ? kernelc::detail::cuda::compute<double>("rsqrt.approx.f64 %0, %1;", static_cast<double>(x))
               : 1 / sqrt(static_cast<double>(x));
}

#define KERNELC_DETAIL_SEVERAL(suffix, T)                                                                    \
  template <class = void>                                                                                    \
  T norm##suffix(int count, const T* elements) {                                                             \
    return static_cast<T>(kernelc::detail::cuda::length(count, elements));                                   \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T rnorm##suffix(int count, const T* elements) {                                                            \
    return static_cast<T>(1 / kernelc::detail::cuda::length(count, elements));                               \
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
