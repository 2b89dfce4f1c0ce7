// Runs an algorithm with `kernelc::par` and without a policy, on the same seeded input, and compares the outcomes.
#pragma once

#include "check.hpp"

#include <kernelc/algorithm.hpp>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace gpu = kernelc;

inline std::mt19937_64 seeded(2026); // NOLINT(cert-msc51-cpp): a failure must repeat.
inline std::size_t current_size = 0; ///< For the message of a failure.

/// `size` elements, each made from a random number below `limit`.
template <class Make>
auto random_elements(std::size_t size, std::uint64_t limit, Make make) {
  std::vector<decltype(make(limit))> elements;
  elements.reserve(size);
  for (std::size_t i = 0; i < size; ++i)
    elements.push_back(make(seeded() % limit));
  current_size = size;
  return elements;
}

/// What a call returned, and what it left in the ranges `v` and `out`.
template <class T>
struct outcome {
  std::vector<T> v;
  std::vector<T> out;
  std::vector<std::ptrdiff_t> returned = {};

  void note(std::ptrdiff_t number) { returned.push_back(number); }
  /// An iterator is noted as its index, in whichever of the two ranges it lies.
  void note(typename std::vector<T>::iterator position) {
    const T* address = std::to_address(position);
    const bool is_in_v = !std::less<>()(address, v.data()) && !std::less<>()(v.data() + v.size(), address);
    note(is_in_v ? position - v.begin() : ~(position - out.begin()));
  }
  template <class First, class Second>
  void note(std::pair<First, Second> both) {
    note(both.first);
    note(both.second);
  }
};

/// Numbers are compared bit by bit, which tells the zeros apart and lets a NaN equal itself.
template <class T>
bool identical(const std::vector<T>& a, const std::vector<T>& b) {
  if constexpr (std::is_floating_point_v<T>)
    return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
  else
    return a == b;
}

/// `out` starts as `filler`, with room for twice the input and more, so that a write past the result is seen.
template <class T, class Run>
void compare(const char* text, const std::vector<T>& input, const T& filler, Run run) {
  outcome<T> expected{input, std::vector<T>(2 * input.size() + 8, filler)};
  outcome<T> got = expected;
  run(expected, expected.v, expected.out);
  run(got, got.v, got.out, gpu::par);
  if (identical(got.v, expected.v) && identical(got.out, expected.out) && got.returned == expected.returned)
    return;
  std::fprintf(stderr, "with %zu elements, the policy changes the outcome of: %s\n", current_size, text);
  std::abort();
}

// In these, `v` is a copy of the caller's `input`, `out` is full of its `filler`, and `par...` is the policy or nothing.
#define SAME_EFFECT(...)                                                                                     \
  compare(#__VA_ARGS__, input, filler, [&](auto& result, auto& v, auto& out, auto... par) { __VA_ARGS__; })
#define SAME_RESULT(...) SAME_EFFECT(result.note(__VA_ARGS__))
#define ALL(range) (range).begin(), (range).end()
