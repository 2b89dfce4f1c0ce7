// The C functions under std::complex, and the routines that Clang calls to multiply and divide.
// Multiplication and division recover infinities as C's Annex G asks. The others take the right side of each
// branch cut, but may give a NaN where Annex G defines a result for an infinite or NaN argument.

#include <cmath>
#include <limits>

namespace kernelc::support {
namespace {

template <class T>
struct number {
  T re;
  T im;
};

template <class T>
constexpr T infinity = std::numeric_limits<T>::infinity();

/// Past this, `cosh` and `sinh` are both half of `exp`, and `tanh` is one.
constexpr int large_exponent = 40;

template <class T>
bool is_infinite(number<T> z) {
  return std::isinf(z.re) || std::isinf(z.im);
}

/// Keeps only the direction of an infinity, and makes zeros of NaNs.
template <class T>
number<T> tamed(number<T> z) {
  const auto part = [&](T x) { return std::isinf(x) ? T{1} : is_infinite(z) || std::isnan(x) ? T{0} : x; };
  return {std::copysign(part(z.re), z.re), std::copysign(part(z.im), z.im)};
}

template <class T>
number<T> product(number<T> x, number<T> y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

template <class T>
number<T> scaled(number<T> z, T factor) {
  return {z.re * factor, z.im * factor};
}

template <class T>
number<T> conjugate(number<T> z) {
  return {z.re, -z.im};
}

template <class T>
number<T> times_i(number<T> z) {
  return {-z.im, z.re};
}

template <class T>
number<T> over_i(number<T> z) {
  return {z.im, -z.re};
}

template <class T>
number<T> multiply(number<T> x, number<T> y) {
  const number<T> plain = product(x, y);
  if (!std::isnan(plain.re) || !std::isnan(plain.im))
    return plain;
  const bool overflows = is_infinite(scaled(x, y.re)) || is_infinite(scaled(x, y.im));
  return is_infinite(x) || is_infinite(y) || overflows ? scaled(product(tamed(x), tamed(y)), infinity<T>)
                                                       : plain;
}

/// Smith's method, which does not square the divisor.
template <class T>
number<T> divide(number<T> x, number<T> y) {
  const bool is_steep = std::abs(y.re) < std::abs(y.im);
  const number<T> top = is_steep ? over_i(x) : x;
  const number<T> bottom = is_steep ? over_i(y) : y;
  const T slope = bottom.im / bottom.re;
  const T divisor = bottom.re + bottom.im * slope;
  const number<T> plain = {(top.re + top.im * slope) / divisor, (top.im - top.re * slope) / divisor};
  if (!std::isnan(plain.re) || !std::isnan(plain.im))
    return plain;
  if (y.re == 0 && y.im == 0)
    return scaled(x, std::copysign(infinity<T>, y.re));
  if (is_infinite(x) && std::isfinite(y.re) && std::isfinite(y.im))
    return scaled(product(tamed(x), conjugate(y)), infinity<T>);
  if (is_infinite(y) && std::isfinite(x.re) && std::isfinite(x.im))
    return scaled(product(x, conjugate(tamed(y))), T{0});
  return plain;
}

/// `z * exp(power) * factor`, where the exponential alone might overflow. A zero part stays zero.
template <class T>
number<T> grown(number<T> z, T power, T factor) {
  const bool is_large = power > large_exponent;
  const T first = std::exp(is_large ? power / 2 : power);
  const T second = is_large ? first : T{1};
  return {z.re * factor * first * second, z.im == 0 ? z.im : z.im * factor * first * second};
}

template <class T>
number<T> cexp(number<T> z) {
  return grown<T>({std::cos(z.im), std::sin(z.im)}, z.re, 1);
}

template <class T>
number<T> clog(number<T> z) {
  const T size = std::hypot(z.re, z.im);
  const T angle = std::atan2(z.im, z.re);
  if (!(size > T{0.75} && size < T{1.5}))
    return {std::log(size), angle};
  // Near the unit circle, the digits that matter are those of the distance from it.
  const T major = std::fmax(std::abs(z.re), std::abs(z.im));
  const T minor = std::fmin(std::abs(z.re), std::abs(z.im));
  return {std::log1p(std::fma(minor, minor, (major - 1) * (major + 1))) / 2, angle};
}

template <class T>
number<T> csqrt(number<T> z) {
  if (std::isinf(z.im) || (z.re == 0 && z.im == 0))
    return {std::abs(z.im), z.im};
  // The sum must neither overflow nor lose digits as a denormal.
  const T scale = std::fmax(std::abs(z.re), std::abs(z.im)) > 1 ? T{0.5} : T{0x1p16};
  const number<T> w = scaled(z, scale * scale);
  const T major = std::sqrt((std::abs(w.re) + std::hypot(w.re, w.im)) / 2) / scale;
  const T minor = std::abs(z.im) / (2 * major);
  return z.re >= 0 ? number<T>{major, std::copysign(minor, z.im)}
                   : number<T>{minor, std::copysign(major, z.im)};
}

template <class T>
number<T> csinh(number<T> z) {
  if (std::abs(z.re) > large_exponent)
    return grown<T>({std::copysign(T{1}, z.re) * std::cos(z.im), std::sin(z.im)}, std::abs(z.re), 0.5);
  return {std::sinh(z.re) * std::cos(z.im), std::cosh(z.re) * std::sin(z.im)};
}

template <class T>
number<T> ccosh(number<T> z) {
  if (std::abs(z.re) > large_exponent)
    return grown<T>({std::cos(z.im), std::copysign(T{1}, z.re) * std::sin(z.im)}, std::abs(z.re), 0.5);
  return {std::cosh(z.re) * std::cos(z.im), std::sinh(z.re) * std::sin(z.im)};
}

template <class T>
number<T> ctanh(number<T> z) {
  const T cosine = std::cos(z.im);
  const T sine = std::sin(z.im);
  if (std::abs(z.re) > large_exponent)
    return {std::copysign(T{1}, z.re), 4 * sine * cosine * std::exp(-2 * std::abs(z.re))};
  const T rise = std::sinh(z.re);
  const T divisor = rise * rise + cosine * cosine;
  return {rise * std::cosh(z.re) / divisor, sine * cosine / divisor};
}

// The inverse functions follow Kahan's "Branch Cuts for Complex Elementary Functions".

template <class T>
number<T> casin(number<T> z) {
  const number<T> below = csqrt<T>({1 - z.re, -z.im});
  const number<T> above = csqrt<T>({1 + z.re, z.im});
  return {std::atan2(z.re, product(below, above).re), std::asinh(product(conjugate(below), above).im)};
}

template <class T>
number<T> cacos(number<T> z) {
  const number<T> below = csqrt<T>({1 - z.re, -z.im});
  const number<T> above = csqrt<T>({1 + z.re, z.im});
  return {2 * std::atan2(below.re, above.re), std::asinh(product(conjugate(above), below).im)};
}

template <class T>
number<T> cacosh(number<T> z) {
  const number<T> angle = cacos(z);
  return {std::abs(angle.im), std::copysign(angle.re, z.im)};
}

template <class T>
number<T> catanh(number<T> z) {
  const T x = std::abs(z.re);
  const T distance = std::hypot(1 - x, z.im);
  const T size = std::log1p(x / distance / distance * 4) / 4;
  return {std::copysign(size, z.re), std::atan2(2 * z.im, (1 - x) * (1 + x) - z.im * z.im) / 2};
}

template <class T>
number<T> csin(number<T> z) {
  return over_i(csinh(times_i(z)));
}

template <class T>
number<T> ccos(number<T> z) {
  return ccosh(times_i(z));
}

template <class T>
number<T> ctan(number<T> z) {
  return over_i(ctanh(times_i(z)));
}

template <class T>
number<T> casinh(number<T> z) {
  return times_i(casin(over_i(z)));
}

template <class T>
number<T> catan(number<T> z) {
  return over_i(catanh(times_i(z)));
}

template <class T>
number<T> cproj(number<T> z) {
  return is_infinite(z) ? number<T>{infinity<T>, std::copysign(T{0}, z.im)} : z;
}

template <class T>
number<T> cpow(number<T> base, number<T> power) {
  if (base.re == 0 && base.im == 0 && power.re > 0)
    return {0, 0};
  return cexp(multiply(power, clog(base)));
}

#pragma clang diagnostic ignored "-Wc99-extensions"
number<float> parts(_Complex float z) { return {__real__ z, __imag__ z}; }
number<double> parts(_Complex double z) { return {__real__ z, __imag__ z}; }

template <class T>
auto whole(number<T> z) {
  return __builtin_complex(z.re, z.im);
}

} // namespace
} // namespace kernelc::support

namespace support = kernelc::support;
using support::parts;
using support::whole;

#define KERNELC_UNARY(name)                                                                                  \
  _Complex float name##f(_Complex float z) { return whole(support::name(parts(z))); }                        \
  _Complex double name(_Complex double z) { return whole(support::name(parts(z))); }

#define KERNELC_OTHERS(T, suffix, mode)                                                                      \
  T cabs##suffix(_Complex T z) { return std::hypot(__real__ z, __imag__ z); }                                \
  T carg##suffix(_Complex T z) { return std::atan2(__imag__ z, __real__ z); }                                \
  _Complex T cpow##suffix(_Complex T x, _Complex T y) { return whole(support::cpow(parts(x), parts(y))); }   \
  _Complex T __mul##mode(T a, T b, T c, T d) { return whole(support::multiply<T>({a, b}, {c, d})); }         \
  _Complex T __div##mode(T a, T b, T c, T d) { return whole(support::divide<T>({a, b}, {c, d})); }

extern "C" {
KERNELC_OTHERS(float, f, sc3)
KERNELC_OTHERS(double, , dc3)
KERNELC_UNARY(cacos)
KERNELC_UNARY(cacosh)
KERNELC_UNARY(casin)
KERNELC_UNARY(casinh)
KERNELC_UNARY(catan)
KERNELC_UNARY(catanh)
KERNELC_UNARY(ccos)
KERNELC_UNARY(ccosh)
KERNELC_UNARY(cexp)
KERNELC_UNARY(clog)
KERNELC_UNARY(cproj)
KERNELC_UNARY(csin)
KERNELC_UNARY(csinh)
KERNELC_UNARY(csqrt)
KERNELC_UNARY(ctan)
KERNELC_UNARY(ctanh)
}
