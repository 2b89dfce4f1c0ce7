// The arithmetic behind the intrinsics of the 16-bit types. Pairs are computed as vectors, so that a GPU
// takes one instruction for both elements.
#pragma once

#include <kernelc/detail/cuda/float16_types.hpp>
#include <kernelc/detail/cuda/rounded.hpp>

#include <bit>
#include <type_traits>

namespace kernelc::detail::cuda {

/// Clang's own type for a number or a pair.
template <class T>
struct native;
template <>
struct native<half> {
  using type = _Float16;
};
template <>
struct native<bfloat16> {
  using type = __bf16;
};
template <class Number>
struct native<float16_pair<Number>> {
  using type [[gnu::vector_size(4)]] = typename native<Number>::type;
};

template <class T>
typename native<T>::type to_native(T value) {
  return __builtin_bit_cast(typename native<T>::type, value);
}

template <class T>
T from_native(typename native<T>::type value) {
  return __builtin_bit_cast(T, value);
}

// As under nvcc, a product and a sum may be fused. Being templates, these give way to a program's own
// operators.
template <class Number>
float16_pair<Number> operator+(float16_pair<Number> a, float16_pair<Number> b) {
  return from_native<decltype(a)>(to_native(a) + to_native(b));
}
template <class Number>
float16_pair<Number> operator-(float16_pair<Number> a, float16_pair<Number> b) {
  return from_native<decltype(a)>(to_native(a) - to_native(b));
}
template <class Number>
float16_pair<Number> operator*(float16_pair<Number> a, float16_pair<Number> b) {
  return from_native<decltype(a)>(to_native(a) * to_native(b));
}
template <class Number>
float16_pair<Number> operator/(float16_pair<Number> a, float16_pair<Number> b) {
  return {a.x / b.x, a.y / b.y};
}
template <class Number>
float16_pair<Number> operator+(float16_pair<Number> a) {
  return a;
}
template <class Number>
float16_pair<Number> operator-(float16_pair<Number> a) {
  return from_native<decltype(a)>(-to_native(a));
}
template <class Number>
float16_pair<Number>& operator+=(float16_pair<Number>& a, float16_pair<Number> b) {
  return a = a + b;
}
template <class Number>
float16_pair<Number>& operator-=(float16_pair<Number>& a, float16_pair<Number> b) {
  return a = a - b;
}
template <class Number>
float16_pair<Number>& operator*=(float16_pair<Number>& a, float16_pair<Number> b) {
  return a = a * b;
}
template <class Number>
float16_pair<Number>& operator/=(float16_pair<Number>& a, float16_pair<Number> b) {
  return a = a / b;
}
template <class Number>
float16_pair<Number>& operator++(float16_pair<Number>& a) {
  return a += float16_pair<Number>(1, 1);
}
template <class Number>
float16_pair<Number>& operator--(float16_pair<Number>& a) {
  return a -= float16_pair<Number>(1, 1);
}
template <class Number>
float16_pair<Number> operator++(float16_pair<Number>& a, int) {
  const auto old = a;
  ++a;
  return old;
}
template <class Number>
float16_pair<Number> operator--(float16_pair<Number>& a, int) {
  const auto old = a;
  --a;
  return old;
}

// A comparison holds if it does for both elements, `!=` too.
template <class Number>
bool operator==(float16_pair<Number> a, float16_pair<Number> b) {
  return a.x == b.x && a.y == b.y;
}
template <class Number>
bool operator!=(float16_pair<Number> a, float16_pair<Number> b) {
  return a.x != b.x && a.y != b.y;
}
template <class Number>
bool operator<(float16_pair<Number> a, float16_pair<Number> b) {
  return a.x < b.x && a.y < b.y;
}
template <class Number>
bool operator<=(float16_pair<Number> a, float16_pair<Number> b) {
  return a.x <= b.x && a.y <= b.y;
}
template <class Number>
bool operator>(float16_pair<Number> a, float16_pair<Number> b) {
  return b < a;
}
template <class Number>
bool operator>=(float16_pair<Number> a, float16_pair<Number> b) {
  return b <= a;
}

#pragma float_control(precise, on, push)
#pragma clang fp contract(off)
template <class T>
T add_unfused(T a, T b) {
  return from_native<T>(to_native(a) + to_native(b));
}
template <class T>
T subtract_unfused(T a, T b) {
  return from_native<T>(to_native(a) - to_native(b));
}
template <class T>
T multiply_unfused(T a, T b) {
  return from_native<T>(to_native(a) * to_native(b));
}
#pragma float_control(pop)

/// Of the two floats around the exact result, the one with an odd last digit. Rounding that again is as good
/// as rounding once.
template <class = void>
float fma_rounding_to_odd(float a, float b, float c) {
  const float below = __fmaf_rd(a, b, c);
  return (__float_as_uint(below) & 1) != 0 ? below : __fmaf_ru(a, b, c);
}

template <class T>
T float16_fma(T a, T b, T c) {
  constexpr bool is_half = std::is_same_v<T, half> || std::is_same_v<T, float16_pair<half>>;
  if (gpu_architecture() >= (is_half ? 53 : 80))
    return from_native<T>(__builtin_elementwise_fma(to_native(a), to_native(b), to_native(c)));
  if constexpr (sizeof(T) == 4)
    return {float16_fma(a.x, b.x, c.x), float16_fma(a.y, b.y, c.y)};
  else
    return fma_rounding_to_odd(a, b, c);
}

/// Takes the nearest number, or its neighbour if that lies on the wrong side of `x`.
template <class Number>
Number narrow_directed(float x, rounding mode) {
  const Number nearest = x;
  const bool goes_outward = mode == (x < 0 ? rounding::rd : rounding::ru);
  const float size = __builtin_fabsf(nearest);
  const int step = goes_outward ? int{size < __builtin_fabsf(x)} : -int{size > __builtin_fabsf(x)};
  return Number::from_bits(static_cast<std::uint16_t>(nearest.bits() + step));
}

template <class Number>
inline constexpr Number canonical_nan = Number::from_bits(0x7fff);

/// A number wins over a NaN, and +0 counts as more than -0.
template <class T>
T float16_min(T a, T b) {
  return from_native<T>(__builtin_elementwise_minimumnum(to_native(a), to_native(b)));
}
template <class T>
T float16_max(T a, T b) {
  return from_native<T>(__builtin_elementwise_maximumnum(to_native(a), to_native(b)));
}

} // namespace kernelc::detail::cuda
