// What the generated programs share: arithmetic that is defined for all operands, and the comparison.
#pragma once

#include <kernelc/kernelc.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using i128 = __int128;
using u128 = unsigned __int128;

template <class T>
constexpr unsigned width = 8 * sizeof(T);

template <class T>
T add(T x, T y) {
  return T(u128(x) + u128(y));
}

template <class T>
T subtract(T x, T y) {
  return T(u128(x) - u128(y));
}

template <class T>
T multiply(T x, T y) {
  return T(u128(x) * u128(y));
}

template <class T>
T divide(T x, T y) {
  return y == 0 || y == T(-1) ? x : T(x / y);
}

template <class T>
T modulo(T x, T y) {
  return y == 0 || y == T(-1) ? x : T(x % y);
}

template <class T>
T shift_left(T x, T y) {
  return T(x << u32(y) % width<T>);
}

template <class T>
T shift_right(T x, T y) {
  return T(x >> u32(y) % width<T>);
}

template <class T>
T least(T x, T y) {
  return y < x ? y : x;
}

template <class T>
T rotate(T x, T y) {
  const u128 bits = u128(x) & ~u128{0} >> (128 - width<T>);
  return T(bits << u32(y) % width<T> | bits >> -u32(y) % width<T>);
}

inline constexpr unsigned threads = 64;

/// Small numbers first, then scattered ones.
inline u64 input(u64 index) { return index < 8 ? index - 2 : (index * 0x9e3779b97f4a7c15) ^ index; }

template <class T, class Function>
bool compare(int seed, const std::vector<T>& device, Function host) {
  for (unsigned thread = 0; thread < threads; ++thread) {
    if (!(device[thread] == host(input(thread)))) {
      std::printf("program %d differs in thread %u\n", seed, thread);
      return false;
    }
  }
  return true;
}
