// Checks for self-checking test programs. They work under NDEBUG, and a failed one aborts.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <type_traits>
#include <utility>

namespace check_detail {

template <class T>
concept plain_integer =
    std::is_integral_v<T> && sizeof(T) <= sizeof(long long) && !std::is_same_v<T, bool> &&
    !std::is_same_v<T, char> && !std::is_same_v<T, wchar_t> && !std::is_same_v<T, decltype(u8' ')> &&
    !std::is_same_v<T, char16_t> && !std::is_same_v<T, char32_t>;

template <class T>
void print(const char* label, const T& value) {
  if constexpr (std::is_floating_point_v<T>)
    std::fprintf(stderr, "  %s: %.17g\n", label, static_cast<double>(value));
  else if constexpr (std::is_unsigned_v<T>)
    std::fprintf(stderr, "  %s: %llu\n", label, static_cast<unsigned long long>(value));
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    std::fprintf(stderr, "  %s: %lld\n", label, static_cast<long long>(value));
  else if constexpr (requires { std::strlen(value.data()) + value.length(); })
    std::fprintf(stderr, "  %s: \"%.*s\"\n", label, static_cast<int>(value.length()), value.data());
}

template <class... Values>
[[noreturn]] void fail(const char* file, int line, const char* text, const Values&... values) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s:%d: check failed: %s\n", file, line, text);
  if constexpr (sizeof...(values) != 0) {
    const char* label = "got";
    (print(std::exchange(label, "expected"), values), ...);
  }
  std::abort();
}

template <class A, class B>
void equal(const char* file, int line, const char* text, const A& a, const B& b) {
  bool same = false;
  if constexpr (plain_integer<A> && plain_integer<B>)
    same = std::cmp_equal(a, b);
  else
    same = a == b;
  if (!same)
    fail(file, line, text, a, b);
}

inline void near(const char* file, int line, const char* text, double a, double b, double tolerance) {
  // Written so that a NaN fails and equal infinities pass.
  if (!(a == b || (a - b <= tolerance && b - a <= tolerance)))
    fail(file, line, text, a, b);
}

inline void mentions(const char* file, int line, const std::exception& thrown, const char* text) {
  if (std::strstr(thrown.what(), text) != nullptr)
    return;
  std::fprintf(stderr, "what() is \"%s\", which lacks \"%s\"\n", thrown.what(), text);
  fail(file, line, "the exception's text");
}

} // namespace check_detail

/// Whether the harness runs the program with tracked memory, which changes what moves and when.
inline bool is_tracked() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return preloaded != nullptr && std::strstr(preloaded, "kernelc_tracking") != nullptr;
}

#define CHECK(...) ((__VA_ARGS__) ? void() : ::check_detail::fail(__FILE__, __LINE__, #__VA_ARGS__))

#define CHECK_EQ(...) ::check_detail::equal(__FILE__, __LINE__, "CHECK_EQ(" #__VA_ARGS__ ")", __VA_ARGS__)

/// CHECK_NEAR(got, expected, absolute tolerance)
#define CHECK_NEAR(...) ::check_detail::near(__FILE__, __LINE__, "CHECK_NEAR(" #__VA_ARGS__ ")", __VA_ARGS__)

/// The statement must throw a `type` whose `what()` contains `text`.
#define CHECK_THROWS(type, text, ...)                                                                        \
  do {                                                                                                       \
    try {                                                                                                    \
      __VA_ARGS__;                                                                                           \
    } catch (const type& check_thrown) {                                                                     \
      ::check_detail::mentions(__FILE__, __LINE__, check_thrown, text);                                      \
      break;                                                                                                 \
    }                                                                                                        \
    ::check_detail::fail(__FILE__, __LINE__, #__VA_ARGS__ " throws " #type);                                 \
  } while (false)
