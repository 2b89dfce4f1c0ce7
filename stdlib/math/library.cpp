// Becomes lib/kernelc/math.bc, in which the compiler finds `sinf` as `__kernelc_sinf`.

#include "functions.hpp"

namespace nvvm {

float ex2(float) asm("llvm.nvvm.ex2.approx.ftz.f32");
float lg2(float) asm("llvm.nvvm.lg2.approx.ftz.f");
float rcp(float) asm("llvm.nvvm.rcp.approx.ftz.f");
double rcp(double) asm("llvm.nvvm.rcp.approx.ftz.d");
float rsqrt(float) asm("llvm.nvvm.rsqrt.approx.ftz.f");
double rsqrt(double) asm("llvm.nvvm.rsqrt.approx.ftz.d");
float sat(float) asm("llvm.nvvm.saturate.f");
unsigned high(double) asm("llvm.nvvm.d2i.hi");
unsigned low(double) asm("llvm.nvvm.d2i.lo");
double join(unsigned, unsigned) asm("llvm.nvvm.lohi.i2d");

} // namespace nvvm

namespace kernelc::detail::math {

float hardware::exp2(float x) { return nvvm::ex2(x); }
float hardware::log2(float x) { return nvvm::lg2(x); }
float hardware::reciprocal(float x) { return nvvm::rcp(x); }
double hardware::reciprocal(double x) { return nvvm::rcp(x); }
float hardware::reciprocal_root(float x) { return nvvm::rsqrt(x); }
double hardware::reciprocal_root(double x) { return nvvm::rsqrt(x); }
float hardware::saturate(float x) { return nvvm::sat(x); }
unsigned hardware::high_word(double x) { return nvvm::high(x); }
unsigned hardware::low_word(double x) { return nvvm::low(x); }
double hardware::from_words(unsigned low, unsigned high) { return nvvm::join(low, high); }

// The result and the parameters are written in terms of T.
#define EXPORT(result, name, parameters, arguments)                                                          \
  namespace for_float {                                                                                      \
  using T = float;                                                                                           \
  extern "C" result __kernelc_##name##f parameters { return name arguments; }                                \
  }                                                                                                          \
  namespace for_double {                                                                                     \
  using T = double;                                                                                          \
  extern "C" result __kernelc_##name parameters { return name arguments; }                                   \
  }

EXPORT(T, acos, (T x), (x))
EXPORT(T, acosh, (T x), (x))
EXPORT(T, asin, (T x), (x))
EXPORT(T, asinh, (T x), (x))
EXPORT(T, atan, (T x), (x))
EXPORT(T, atanh, (T x), (x))
EXPORT(T, cbrt, (T x), (x))
EXPORT(T, cos, (T x), (x))
EXPORT(T, cosh, (T x), (x))
EXPORT(T, erf, (T x), (x))
EXPORT(T, erfc, (T x), (x))
EXPORT(T, exp, (T x), (x))
EXPORT(T, exp10, (T x), (x))
EXPORT(T, exp2, (T x), (x))
EXPORT(T, expm1, (T x), (x))
EXPORT(int, ilogb, (T x), (x))
EXPORT(T, j0, (T x), (x))
EXPORT(T, j1, (T x), (x))
EXPORT(T, lgamma, (T x), (x))
EXPORT(T, log, (T x), (x))
EXPORT(T, log10, (T x), (x))
EXPORT(T, log1p, (T x), (x))
EXPORT(T, log2, (T x), (x))
EXPORT(T, logb, (T x), (x))
EXPORT(T, sin, (T x), (x))
EXPORT(T, sinh, (T x), (x))
EXPORT(T, tan, (T x), (x))
EXPORT(T, tanh, (T x), (x))
EXPORT(T, tgamma, (T x), (x))
EXPORT(T, y0, (T x), (x))
EXPORT(T, y1, (T x), (x))
EXPORT(T, atan2, (T x, T y), (x, y))
EXPORT(T, fdim, (T x, T y), (x, y))
EXPORT(T, fmod, (T x, T y), (x, y))
EXPORT(T, hypot, (T x, T y), (x, y))
EXPORT(T, nextafter, (T x, T y), (x, y))
EXPORT(T, pow, (T x, T y), (x, y))
EXPORT(T, remainder, (T x, T y), (x, y))
EXPORT(T, frexp, (T x, int* exponent), (x, exponent))
EXPORT(T, jn, (int n, T x), (n, x))
EXPORT(T, yn, (int n, T x), (n, x))
EXPORT(T, modf, (T x, T* whole), (x, whole))
EXPORT(T, powi, (T x, int n), (x, n))
EXPORT(T, remquo, (T x, T y, int* quotient), (x, y, quotient))
EXPORT(void, sincos, (T x, T* sine, T* cosine), (x, sine, cosine))

} // namespace kernelc::detail::math
