// What `#include <cuComplex.h>` gives. <kernelc/cuda.hpp> leaves it out, since programs have types of these
// names.
#pragma once

#include <kernelc/detail/cuda/vector_types.hpp>

#include <cmath>

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = float2;

#define KERNELC_DETAIL_COMPLEX(Complex, T, suffix)                                                           \
  constexpr Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }                        \
  constexpr T cuCreal##suffix(Complex z) { return z.x; }                                                     \
  constexpr T cuCimag##suffix(Complex z) { return z.y; }                                                     \
  constexpr Complex cuConj##suffix(Complex z) { return {z.x, -z.y}; }                                        \
  constexpr Complex cuCadd##suffix(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                  \
  constexpr Complex cuCsub##suffix(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                  \
  constexpr Complex cuCmul##suffix(Complex a, Complex b) {                                                   \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                                   \
  }                                                                                                          \
  constexpr Complex cuCfma##suffix(Complex a, Complex b, Complex c) {                                        \
    return cuCadd##suffix(cuCmul##suffix(a, b), c);                                                          \
  }                                                                                                          \
  inline T cuCabs##suffix(Complex z) { return std::hypot(z.x, z.y); }                                        \
  inline Complex cuCdiv##suffix(Complex a, Complex b) {                                                      \
    const T size = cuCabs##suffix(b);                                                                        \
    return cuCmul##suffix({a.x / size, a.y / size}, {b.x / size, -b.y / size});                              \
  }

KERNELC_DETAIL_COMPLEX(cuFloatComplex, float, f)
KERNELC_DETAIL_COMPLEX(cuDoubleComplex, double, )

#undef KERNELC_DETAIL_COMPLEX

constexpr cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
constexpr cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
constexpr cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return {static_cast<float>(z.x), static_cast<float>(z.y)};
}
