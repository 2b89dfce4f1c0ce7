// All of <cmath> in float and double, on the library that kernelc finds and on its own.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: env KERNELC_MATH_LIBRARY=builtin %kernelc %s -o %t.builtin
// RUN: %run %t.builtin
// RUN: %if ptxas %{ %kernelc %s --emit=ptx -o %t.ptx && %ptxas %t.ptx %}
// RUN: %if ptxas %{ env KERNELC_MATH_LIBRARY=builtin %kernelc %s --emit=ptx -o %t.ptx && %ptxas %t.ptx %}

#include "same_on_device.hpp"

#include <array>
#include <cmath>
#include <limits>

template <class T>
T sample(std::size_t i) {
  using limits = std::numeric_limits<T>;
  constexpr T samples[] = {0,
                           -0.0,
                           0.3,
                           -0.7,
                           0.5,
                           1,
                           -1.5,
                           2.5,
                           7.25,
                           -11.3,
                           1e-6,
                           25.1,
                           limits::infinity(),
                           -limits::infinity(),
                           limits::quiet_NaN()};
  return samples[i % std::size(samples)];
}
constexpr std::size_t sample_count = 15;

template <class T>
auto rounded_functions(std::size_t i) {
  using namespace std;
  const T x = sample<T>(i), y = sample<T>(i / sample_count);
  T sine, cosine;
  if constexpr (sizeof(T) == 4)
    sincosf(x, &sine, &cosine);
  else
    sincos(x, &sine, &cosine);
  return array<T, 32>{acos(x),
                      acosh(x),
                      asin(x),
                      asinh(x),
                      atan(x),
                      atan2(x, y),
                      atanh(x),
                      cbrt(x),
                      cos(x),
                      cosh(x),
                      erf(x),
                      erfc(x),
                      exp(x),
                      exp2(x),
                      expm1(x),
                      hypot(x, y),
                      lgamma(x),
                      log(x),
                      log10(x),
                      log1p(x),
                      log2(x),
                      pow(x, y),
                      sin(x),
                      sinh(x),
                      tan(x),
                      tanh(x),
                      tgamma(x),
                      sine,
                      cosine,
                      sizeof(T) == 4 ? exp10f(x) : T(exp10(x)),
                      sizeof(T) == 4 ? __builtin_powif(x, i % 5) : T(__builtin_powi(x, i % 5)),
                      isfinite(x + y) ? lerp(x, y, T(0.25)) : 0};
}

template <class T>
auto exact_functions(std::size_t i) {
  using namespace std;
  const T x = sample<T>(i), y = sample<T>(i / sample_count);
  const T finite = isfinite(x) ? x : 3;
  const int n = static_cast<int>(i % 7) - 3;
  int exponent = 0, quotient = 0;
  T whole = 0;
  return array<T, 35>{ceil(x),
                      copysign(x, y),
                      fabs(x),
                      fdim(x, y),
                      floor(x),
                      fma(x, y, x),
                      fmax(x, y),
                      fmin(x, y),
                      fmod(x, y),
                      frexp(finite, &exponent),
                      T(exponent),
                      T(ilogb(x)),
                      ldexp(x, n),
                      T(llrint(finite)),
                      T(llround(finite)),
                      logb(x),
                      T(lrint(finite)),
                      T(lround(finite)),
                      modf(x, &whole),
                      whole,
                      nearbyint(x),
                      nextafter(x, y),
                      nexttoward(x, y),
                      remainder(x, y),
                      remquo(finite, T(2.25), &quotient),
                      T(quotient % 8),
                      rint(x),
                      round(x),
                      scalbln(x, n * 10'000'000'000),
                      scalbn(x, n),
                      sqrt(x),
                      trunc(x),
                      T(nan("")),
                      T(fpclassify(x)),
                      T(signbit(finite) + 2 * isnormal(x) + 4 * isunordered(x, y))};
}

auto other_types(std::size_t i) {
  using float4 [[gnu::vector_size(16)]] = float;
  const float x = 0.5F + static_cast<float>(i);
  const float4 logs = __builtin_elementwise_log(float4{x, 2 * x, 3 * x, 4 * x});
  return std::array<float, 3>{logs[0], logs[3], __builtin_elementwise_sqrt(static_cast<_Float16>(x * 2))};
}

auto wide_integers(std::size_t i) {
  // The lowest bit decides a tie in the rounding.
  const auto wide =
      static_cast<__int128>((((__uint128_t{1} << 53) + 1) << i) + i % 2) * (i % 3 == 0 ? -1 : 1);
  const auto back =
      static_cast<__int128>(std::ldexp(i % 2 == 0 ? 1.2345 : -1.2345, static_cast<int>(i) + 50));
  return std::array<double, 5>{double(wide), float(wide), double(static_cast<__uint128_t>(wide)),
                               double(long(back >> 64)), double(long(back))};
}

int main() {
  constexpr std::size_t pairs = sample_count * sample_count;
  check_same("float", pairs, [](std::size_t i) { return rounded_functions<float>(i); }, within{1e-5});
  check_same("double", pairs, [](std::size_t i) { return rounded_functions<double>(i); }, within{1e-13});
  check_same("exact float", pairs, [](std::size_t i) { return exact_functions<float>(i); }, within{0});
  check_same("exact double", pairs, [](std::size_t i) { return exact_functions<double>(i); }, within{0});
  check_same("vectors and halves", 8, [](std::size_t i) { return other_types(i); }, within{1e-3});
  check_same("128-bit integers", 72, [](std::size_t i) { return wide_integers(i); });
}
