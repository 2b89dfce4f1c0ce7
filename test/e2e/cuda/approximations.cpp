// The functions that need not give nvcc's bits are close to the host's `long double`.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/cuda.hpp>

#include <cmath>
#include <cuComplex.h>
#include <limits>
#include <numbers>
#include <vector>

namespace gpu = kernelc;
using real = long double;

constexpr real pi = std::numbers::pi_v<real>;
constexpr int samples = 200;

/// Errors count relative to the right value, or to `least` where that is larger.
struct tolerance {
  real error, least = 0;
};

template <class T, class Function, class Reference>
bool is_close(T first, T last, tolerance allowed, Function function, Reference reference) {
  std::vector<T> x(samples), y(samples);
  for (int i = 0; i < samples; ++i)
    x[i] = first + (last - first) * i / (samples - 1);
  gpu::parallel_for(samples, [&](std::size_t i) { y[i] = function(x[i]); });
  for (int i = 0; i < samples; ++i) {
    const real right = reference(real{x[i]});
    if (!(std::abs(y[i] - right) <= allowed.error * std::max(std::abs(right), allowed.least)))
      return false;
  }
  return true;
}

#define CHECK_CLOSE(first, last, allowed, on_device, on_host)                                                \
  CHECK(is_close(first, last, allowed, [](auto x) { return on_device; }, [](real x) { return on_host; }))

/// The x at which the rising `function` is `y`.
template <class Function>
real invert(Function function, real y) {
  real low = -30, high = 30;
  for (int step = 0; step < 80; ++step)
    (function((low + high) / 2) < y ? low : high) = (low + high) / 2;
  return low;
}

real normal(real x) { return erfcl(-x / sqrtl(2)) / 2; }

void test_fast_math() {
  constexpr tolerance relative{2e-6}, absolute{2e-6, 1}, sixteen_bits{2e-3};
  CHECK_CLOSE(-10.F, 10.F, relative, __expf(x), expl(x));
  CHECK_CLOSE(-4.F, 4.F, relative, __exp10f(x), powl(10, x));
  CHECK_CLOSE(0.1F, 100.F, absolute, __logf(x) + __log2f(x) + __log10f(x), logl(x) + log2l(x) + log10l(x));
  CHECK_CLOSE(0.1F, 10.F, relative, __powf(x, 2.5F), powl(x, 2.5));
  CHECK_CLOSE(-3.F, 3.F, absolute, __sinf(x) + 2 * __cosf(x), sinl(x) + 2 * cosl(x));
  CHECK_CLOSE(-1.F, 1.F, absolute, __tanf(x), tanl(x));
  CHECK_CLOSE(0.1F, 100.F, relative, __fdividef(rsqrtf(x), x), powl(x, -1.5));
  CHECK_CLOSE(1.F, 2.F, sixteen_bits, __half2float(hlog(hexp(__float2half(x)))), x);
}

void test_additions_to_math() {
  constexpr tolerance relative{4e-15}, absolute{4e-15, 1};
  CHECK_CLOSE(0.1, 100., relative, rsqrt(x) + rcbrt(x), 1 / sqrtl(x) + 1 / cbrtl(x));
  CHECK_CLOSE(-9., 9., absolute, sinpi(x) + 2 * cospi(x), sinl(pi * x) + 2 * cosl(pi * x));
  CHECK_CLOSE(-5., 60., relative, erfcx(x), expl(x * x) * erfcl(x));
  CHECK_CLOSE(-0.999, 0.999, relative, erfinv(x), invert(erfl, x));
  CHECK_CLOSE(1e-200, 1.9, absolute, erfcinv(x), invert([](real t) { return -erfcl(t); }, -x));
  CHECK_CLOSE(-30., 8., relative, normcdf(x), normal(x));
  CHECK_CLOSE(1e-20, 0.99, absolute, normcdfinv(x), invert(normal, x));
  CHECK_CLOSE(0.1, 50., relative, cyl_bessel_i0(x) + cyl_bessel_i1(x),
              std::cyl_bessel_il(0, x) + std::cyl_bessel_il(1, x));
  CHECK_CLOSE(-9., 9., relative, norm3d(x, 1, 2) * rhypot(x, 3), sqrtl((x * x + 5) / (x * x + 9)));
  CHECK_CLOSE(-9., 9., absolute, cuCreal(cuCdiv(cuCmul({x, 1}, {x, 2}), cuConj({3, 4}))),
              (3 * x * x - 12 * x - 6) / 25);
}

void test_additions_in_float() {
  constexpr tolerance relative{6e-7}, absolute{2e-7, 1};
  CHECK_CLOSE(0.1F, 100.F, relative, rcbrt(x), 1 / cbrtl(x));
  CHECK_CLOSE(-9.F, 9.F, absolute, sinpi(x), sinl(pi * x));
  CHECK_CLOSE(-9.F, 9.F, absolute, cospi(x), cosl(pi * x));
  CHECK_CLOSE(-9.F, 20.F, relative, erfcx(x), expl(x * x) * erfcl(x));
  CHECK_CLOSE(-0.999999F, 0.999999F, relative, erfinv(x), invert(erfl, x));
  CHECK_CLOSE(1e-40F, 1.9F, relative, erfcinv(x), invert([](real t) { return -erfcl(t); }, -x));
  CHECK_CLOSE(-12.F, 8.F, relative, normcdf(x), normal(x));
  CHECK_CLOSE(1e-20F, 0.99F, relative, normcdfinv(x), invert(normal, x));
  CHECK_CLOSE(0.1F, 50.F, relative, cyl_bessel_i0(x), std::cyl_bessel_il(0, x));
  CHECK_CLOSE(0.1F, 50.F, relative, cyl_bessel_i1(x), std::cyl_bessel_il(1, x));
  CHECK_CLOSE(1e-36F, 1e36F, relative, norm3df(x, -2 * x, 2 * x), 3 * x);
  CHECK_CLOSE(1e-36F, 1e36F, relative, rhypotf(3 * x, 4 * x), 1 / (5 * x));
}

void test_special_values() {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  CHECK(erfinvf(1) == infinity && erfcinvf(2) == -infinity && normcdfinvf(0) == -infinity);
  CHECK(std::isnan(erfinvf(1.5F)) && std::isnan(erfcinvf(3e38F)) && std::signbit(erfinvf(-0.F)));
  CHECK(erfcxf(-20) == infinity && erfcxf(-infinity) == infinity && erfcxf(infinity) == 0);
  CHECK(sinpif(3) == 0 && cospif(1e30F) == 1 && normcdff(-infinity) == 0);
  CHECK(cyl_bessel_i1f(-infinity) == -infinity && norm3df(NAN, infinity, 1) == infinity);
  CHECK(std::isnan(norm3df(NAN, 0, 1)) && rhypotf(0, 0) == infinity);
}

int main() {
  test_additions_in_float();
  test_special_values();
  test_fast_math();
  test_additions_to_math();
}
