// Operations on two 16-bit or four 8-bit integers in one word, and the three-way extremes of dynamic
// programming.
#pragma once

#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/detail/cuda/integers.hpp>
#include <kernelc/detail/cuda/vector_types.hpp>

#include <bit>
#include <cstdint>
#include <limits>

namespace kernelc::detail::cuda {

template <class Part>
int part_of(unsigned word, unsigned index) {
  return static_cast<Part>(word >> 8 * sizeof(Part) * index);
}

/// Applies `operation` to each pair of parts, and keeps the low bits of its results.
template <class Part, class Operation>
unsigned for_parts(unsigned a, unsigned b, Operation operation) {
  constexpr unsigned bits = 8 * sizeof(Part);
  unsigned result = 0;
  for (unsigned i = 0; i < 32 / bits; ++i)
    result |=
        (static_cast<unsigned>(operation(part_of<Part>(a, i), part_of<Part>(b, i))) & ((1U << bits) - 1))
        << bits * i;
  return result;
}

template <class Part>
int saturate(int value) {
  return ::max(::min(value, int{std::numeric_limits<Part>::max()}), int{std::numeric_limits<Part>::min()});
}

template <class Part>
unsigned sum_of_distances(unsigned a, unsigned b) {
  unsigned sum = 0;
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i)
    sum += __builtin_abs(part_of<Part>(a, i) - part_of<Part>(b, i));
  return sum;
}

/// Multiplies the parts of `a` by as many bytes of `b`, and adds the products to `sum`.
template <class Part, class Byte>
unsigned dot_product(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i)
    sum += part_of<Part>(a, i) * part_of<Byte>(b, i);
  return sum;
}

} // namespace kernelc::detail::cuda

// `expression` gives one part of the result from the parts `a` and `b`, whose type is `part`.
#define KERNELC_DETAIL_BINARY(name, Part, expression)                                                        \
  template <class part = Part>                                                                               \
  unsigned name(unsigned x, unsigned y) {                                                                    \
    using kernelc::detail::cuda::saturate;                                                                   \
    return kernelc::detail::cuda::for_parts<part>(x, y, [](int a, int b) { return expression; });            \
  }
#define KERNELC_DETAIL_UNARY(name, Part, expression)                                                         \
  template <class part = Part>                                                                               \
  unsigned name(unsigned x) {                                                                                \
    using kernelc::detail::cuda::saturate;                                                                   \
    return kernelc::detail::cuda::for_parts<part>(x, 0, [](int a, int) { return expression; });              \
  }
#define KERNELC_DETAIL_SIGNED(form, name, expression)                                                        \
  KERNELC_DETAIL_##form(name##2, std::int16_t, expression)                                                   \
      KERNELC_DETAIL_##form(name##4, std::int8_t, expression)
#define KERNELC_DETAIL_UNSIGNED(form, name, expression)                                                      \
  KERNELC_DETAIL_##form(name##2, std::uint16_t, expression)                                                  \
      KERNELC_DETAIL_##form(name##4, std::uint8_t, expression)
#define KERNELC_DETAIL_BOTH(name, expression)                                                                \
  KERNELC_DETAIL_SIGNED(BINARY, name##s, expression) KERNELC_DETAIL_UNSIGNED(BINARY, name##u, expression)
// `__vset` gives 1 in each part where the comparison holds, and `__vcmp` all ones.
#define KERNELC_DETAIL_ORDER(name, relation)                                                                 \
  KERNELC_DETAIL_BOTH(__vset##name, a relation b) KERNELC_DETAIL_BOTH(__vcmp##name, -(a relation b))

KERNELC_DETAIL_SIGNED(UNARY, __vabs, __builtin_abs(a))
KERNELC_DETAIL_SIGNED(UNARY, __vabsss, saturate<part>(__builtin_abs(a)))
KERNELC_DETAIL_SIGNED(UNARY, __vneg, -a)
KERNELC_DETAIL_SIGNED(UNARY, __vnegss, saturate<part>(-a))
KERNELC_DETAIL_UNSIGNED(BINARY, __vadd, a + b)
KERNELC_DETAIL_UNSIGNED(BINARY, __vsub, a - b)
KERNELC_DETAIL_SIGNED(BINARY, __vaddss, saturate<part>(a + b))
KERNELC_DETAIL_SIGNED(BINARY, __vsubss, saturate<part>(a - b))
KERNELC_DETAIL_UNSIGNED(BINARY, __vaddus, saturate<part>(a + b))
KERNELC_DETAIL_UNSIGNED(BINARY, __vsubus, saturate<part>(a - b))
KERNELC_DETAIL_UNSIGNED(BINARY, __vhaddu, (a + b) >> 1)
KERNELC_DETAIL_BOTH(__vavg, (a + b + (a + b >= 0)) >> 1)
KERNELC_DETAIL_BOTH(__vabsdiff, __builtin_abs(a - b))
KERNELC_DETAIL_BOTH(__vmin, min(a, b))
KERNELC_DETAIL_BOTH(__vmax, max(a, b))
KERNELC_DETAIL_UNSIGNED(BINARY, __vseteq, a == b)
KERNELC_DETAIL_UNSIGNED(BINARY, __vsetne, a != b)
KERNELC_DETAIL_UNSIGNED(BINARY, __vcmpeq, -(a == b))
KERNELC_DETAIL_UNSIGNED(BINARY, __vcmpne, -(a != b))
KERNELC_DETAIL_ORDER(lt, <)
KERNELC_DETAIL_ORDER(le, <=)
KERNELC_DETAIL_ORDER(gt, >)
KERNELC_DETAIL_ORDER(ge, >=)

inline unsigned __vsads2(unsigned a, unsigned b) {
  return kernelc::detail::cuda::sum_of_distances<std::int16_t>(a, b);
}
inline unsigned __vsads4(unsigned a, unsigned b) {
  return kernelc::detail::cuda::sum_of_distances<std::int8_t>(a, b);
}
inline unsigned __vsadu2(unsigned a, unsigned b) {
  return kernelc::detail::cuda::sum_of_distances<std::uint16_t>(a, b);
}
inline unsigned __vsadu4(unsigned a, unsigned b) {
  return kernelc::detail::cuda::sum_of_distances<std::uint8_t>(a, b);
}

// `b` is shifted so that the bytes to use come first.
#define KERNELC_DETAIL_DOT(name, instruction, T, A, Part, B, Byte, shift)                                    \
  inline T name(T a, T b, T sum) {                                                                           \
    return kernelc::on_gpu()                                                                                 \
               ? kernelc::detail::cuda::compute<T>(instruction " %0, %1, %2, %3;", a, b, sum)                \
               : static_cast<T>(kernelc::detail::cuda::dot_product<Part, Byte>(a, b >> (shift), sum));       \
  }                                                                                                          \
  inline T name(A a, B b, T sum) { return name(std::bit_cast<T>(a), std::bit_cast<T>(b), sum); }

KERNELC_DETAIL_DOT(__dp4a, "dp4a.s32.s32", int, char4, std::int8_t, char4, std::int8_t, 0)
KERNELC_DETAIL_DOT(__dp4a, "dp4a.u32.u32", unsigned, uchar4, std::uint8_t, uchar4, std::uint8_t, 0)
KERNELC_DETAIL_DOT(__dp2a_lo, "dp2a.lo.s32.s32", int, short2, std::int16_t, char4, std::int8_t, 0)
KERNELC_DETAIL_DOT(__dp2a_lo, "dp2a.lo.u32.u32", unsigned, ushort2, std::uint16_t, uchar4, std::uint8_t, 0)
KERNELC_DETAIL_DOT(__dp2a_hi, "dp2a.hi.s32.s32", int, short2, std::int16_t, char4, std::int8_t, 16)
KERNELC_DETAIL_DOT(__dp2a_hi, "dp2a.hi.u32.u32", unsigned, ushort2, std::uint16_t, uchar4, std::uint8_t, 16)

// `extreme` is `min` or `max`; `pick` and `add` work on the words of that suffix. A `_relu` form gives no
// less than zero.
#define KERNELC_DETAIL_THREE_WAY(extreme, suffix, T, pick, add)                                              \
  template <class = void>                                                                                    \
  T __vi##extreme##3_##suffix(T a, T b, T c) {                                                               \
    return pick(pick(a, b), c);                                                                              \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T __viadd##extreme##_##suffix(T a, T b, T c) {                                                             \
    return pick(static_cast<T>(add), c);                                                                     \
  }
#define KERNELC_DETAIL_RELU(extreme, suffix, T, pick, larger)                                                \
  template <class = void>                                                                                    \
  T __vi##extreme##_##suffix##_relu(T a, T b) {                                                              \
    return larger(pick(a, b), 0);                                                                            \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T __vi##extreme##3_##suffix##_relu(T a, T b, T c) {                                                        \
    return larger(__vi##extreme##3_##suffix(a, b, c), 0);                                                    \
  }                                                                                                          \
  template <class = void>                                                                                    \
  T __viadd##extreme##_##suffix##_relu(T a, T b, T c) {                                                      \
    return larger(__viadd##extreme##_##suffix(a, b, c), 0);                                                  \
  }
// A `__vib` form also tells whether the result is `a`.
#define KERNELC_DETAIL_TELLING(extreme, letter, T)                                                           \
  inline T __vib##extreme##_##letter##32(T a, T b, bool* is_first) {                                         \
    *is_first = extreme(a, b) == a;                                                                          \
    return extreme(a, b);                                                                                    \
  }                                                                                                          \
  template <class = void>                                                                                    \
  unsigned __vib##extreme##_##letter##16x2(unsigned a, unsigned b, bool* high_is_first,                      \
                                           bool* low_is_first) {                                             \
    const unsigned picked = __v##extreme##letter##2(a, b);                                                   \
    *high_is_first = (picked ^ a) >> 16 == 0;                                                                \
    *low_is_first = (picked ^ a) << 16 == 0;                                                                 \
    return picked;                                                                                           \
  }
#define KERNELC_DETAIL_EXTREME(extreme)                                                                      \
  KERNELC_DETAIL_TELLING(extreme, s, int)                                                                    \
  KERNELC_DETAIL_TELLING(extreme, u, unsigned)                                                               \
  KERNELC_DETAIL_THREE_WAY(extreme, s32, int, extreme, static_cast<unsigned>(a) + b)                         \
  KERNELC_DETAIL_THREE_WAY(extreme, u32, unsigned, extreme, a + b)                                           \
  KERNELC_DETAIL_THREE_WAY(extreme, s16x2, unsigned, __v##extreme##s2, __vadd2(a, b))                        \
  KERNELC_DETAIL_THREE_WAY(extreme, u16x2, unsigned, __v##extreme##u2, __vadd2(a, b))                        \
  KERNELC_DETAIL_RELU(extreme, s32, int, extreme, max)                                                       \
  KERNELC_DETAIL_RELU(extreme, s16x2, unsigned, __v##extreme##s2, __vmaxs2)

KERNELC_DETAIL_EXTREME(min)
KERNELC_DETAIL_EXTREME(max)

#undef KERNELC_DETAIL_BINARY
#undef KERNELC_DETAIL_UNARY
#undef KERNELC_DETAIL_SIGNED
#undef KERNELC_DETAIL_UNSIGNED
#undef KERNELC_DETAIL_BOTH
#undef KERNELC_DETAIL_ORDER
#undef KERNELC_DETAIL_DOT
#undef KERNELC_DETAIL_THREE_WAY
#undef KERNELC_DETAIL_RELU
#undef KERNELC_DETAIL_TELLING
#undef KERNELC_DETAIL_EXTREME
