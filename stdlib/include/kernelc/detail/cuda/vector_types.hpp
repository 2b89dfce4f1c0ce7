// `float4` and its relatives, with CUDA's sizes and alignments, `dim3`, and the structs that describe a
// pitched array.
#pragma once

#include <kernelc/config.hpp>

#include <cstddef>
#include <type_traits>

#define KERNELC_DETAIL_FOUR(name, T, alignment)                                                              \
  struct alignas(alignment) name {                                                                           \
    T x, y, z, w;                                                                                            \
  };                                                                                                         \
  constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define KERNELC_DETAIL_VECTORS(name, T)                                                                      \
  struct name##1 { T x; };                                                                                   \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                                         \
  struct name##3 { T x, y, z; };                                                                             \
  constexpr name##1 make_##name##1(T x) { return {x}; }                                                      \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                                              \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                                      \
  KERNELC_DETAIL_FOUR(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define KERNELC_DETAIL_WIDE_VECTORS(name, T)                                                                 \
  KERNELC_DETAIL_VECTORS(name, T)                                                                            \
  KERNELC_DETAIL_FOUR(name##4_16a, T, 16)                                                                    \
  KERNELC_DETAIL_FOUR(name##4_32a, T, 32)

KERNELC_DETAIL_VECTORS(char, signed char)
KERNELC_DETAIL_VECTORS(uchar, unsigned char)
KERNELC_DETAIL_VECTORS(short, short)
KERNELC_DETAIL_VECTORS(ushort, unsigned short)
KERNELC_DETAIL_VECTORS(int, int)
KERNELC_DETAIL_VECTORS(uint, unsigned)
KERNELC_DETAIL_VECTORS(float, float)
KERNELC_DETAIL_WIDE_VECTORS(long, long)
KERNELC_DETAIL_WIDE_VECTORS(ulong, unsigned long)
KERNELC_DETAIL_WIDE_VECTORS(longlong, long long)
KERNELC_DETAIL_WIDE_VECTORS(ulonglong, unsigned long long)
KERNELC_DETAIL_WIDE_VECTORS(double, double)

#undef KERNELC_DETAIL_FOUR
#undef KERNELC_DETAIL_VECTORS
#undef KERNELC_DETAIL_WIDE_VECTORS

/// kernelc's own, so a launch takes it, with CUDA's conversions.
struct dim3 : kernelc::dim3 {
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) noexcept : kernelc::dim3(nx, ny, nz) {}
  constexpr dim3(uint3 extents) noexcept : kernelc::dim3(extents.x, extents.y, extents.z) {}
  template <class Base>
    requires std::is_same_v<Base, kernelc::dim3>
  constexpr dim3(Base extents) noexcept : kernelc::dim3(extents) {}
  constexpr operator uint3() const noexcept { return {x, y, z}; }
};

struct cudaPitchedPtr {
  void* ptr;
  std::size_t pitch, xsize, ysize;
};
struct cudaExtent {
  std::size_t width, height, depth;
};
struct cudaPos {
  std::size_t x, y, z;
};

constexpr cudaPitchedPtr make_cudaPitchedPtr(void* data, std::size_t pitch, std::size_t xsize,
                                             std::size_t ysize) {
  return {data, pitch, xsize, ysize};
}
constexpr cudaExtent make_cudaExtent(std::size_t width, std::size_t height, std::size_t depth) {
  return {width, height, depth};
}
constexpr cudaPos make_cudaPos(std::size_t x, std::size_t y, std::size_t z) { return {x, y, z}; }
