// The C library's strings, formatting and parsing, against the host's; and variadic functions.
// RUN: %kernelc %s -o %t
// RUN: %run %t | FileCheck %s
// RUN: %kernelc -O1 -fno-builtin -D_FORTIFY_SOURCE=2 -D_GLIBCXX_ASSERTIONS %s -o %t.hardened
// RUN: %cpu %t.hardened | FileCheck %s

#include "same_on_device.hpp"

#include <array>
#include <bit>
#include <cctype>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

std::uint64_t scrambled(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  return (x ^ x >> 31) * 0xbf58476d1ce4e5b9;
}

double real(std::size_t i) {
  constexpr double hard[] = {0,         -0.0,     0.5,  1.5,   2.5,    0.125,
                             9.9999996, 999999.5, 1e-5, 1e100, 5e-324, 1.7976931348623157e308,
                             HUGE_VAL};
  if (i < std::size(hard))
    return hard[i];
  return i % 2 == 0 ? std::bit_cast<double>(scrambled(i))
                    : static_cast<double>(scrambled(i) % 1'000'000) / 64;
}

std::string formatted(std::size_t i) {
  char text[1200];
  const double x = real(i);
  const auto n = static_cast<long>(scrambled(i)) >> i % 64;
  const int small = static_cast<int>(i % 9) - 2;
  int length =
      std::sprintf(text, "%f|%.0f|%+e|%g|%#.3G|%012.*f|%-14.17g|%a|%.2a|", x, x, x, x, x, small, x, x, x, x);
  length += std::snprintf(text + length, 200, "%ld|% 6d|%-*u|%#lx|%#o|%.*d|%hhd|%05hd|%zu|%c|%5.2s|%%|", n,
                          int(n), small, unsigned(n), n, unsigned(n), small, int(n % 3),
                          static_cast<signed char>(n), short(n), i, 'a' + small, "text");
  const int wanted = std::snprintf(text + length, 4, "%ld", n);
  return text + std::to_string(wanted) + std::to_string(0.25F * static_cast<float>(i));
}

auto parsed(std::size_t i) {
  constexpr const char* hard[] = {"9007199254740993",
                                  "9007199254740993.00000000001",
                                  "2.4703282292062327e-324",
                                  "2.4703282292062328e-324",
                                  "1.7976931348623159e308",
                                  "  -.5e+",
                                  "0x",
                                  "-inf",
                                  "1e99999",
                                  "000.00120e2z",
                                  "-9223372036854775809",
                                  "0777",
                                  "+",
                                  "18446744073709551616"};
  char text[64];
  std::snprintf(text, sizeof text, "%.*g", static_cast<int>(i % 25), real(i));
  const char* source = i < std::size(hard) ? hard[i] : text;
  char* end = nullptr;
  const double wide = std::strtod(source, &end);
  const long length = end - source;
  return std::array<double, 7>{wide,
                               double(length),
                               std::strtof(source, nullptr),
                               double(std::strtol(source, &end, 0)),
                               double(end - source),
                               double(std::strtoul(source, nullptr, 16)),
                               std::stoi(std::to_string(i)) + std::stod("1.5")};
}

auto c_strings(std::size_t i) {
  char a[32], b[32];
  const char* words[] = {"", "alpha", "alphabet", "be\xe9ta", "a,b;c"};
  const char *x = words[i % 5], *y = words[i / 5 % 5];
  std::strncat(std::strcat(std::strcpy(a, x), "-"), y, 3);
  std::strncpy(b, a, sizeof b);
  std::memmove(b + 1, b, i % 8);
  const auto at = [&](const void* p) { return p != nullptr ? static_cast<const char*>(p) - a : -1; };
  const auto sign = [](int order) { return (order > 0) - (order < 0); };
  const int c = static_cast<int>(i);
  int numbers[] = {c % 7, c % 5, c % 11, c % 3, c % 13};
  std::qsort(numbers, 5, sizeof(int), [](const void* p, const void* q) {
    return *static_cast<const int*>(p) - *static_cast<const int*>(q);
  });
  char* const part = strndup(y, i % 7);
  const int to_part = sign(strcasecmp("ALPHA", part));
  std::free(part);
  return std::array<long, 16>{sign(std::strcmp(x, y)),
                              to_part,
                              sign(std::strncmp(x, y, 5)),
                              sign(std::memcmp(a, b, std::strlen(a))),
                              at(std::strchr(a, 'b')),
                              at(std::strrchr(a, 'a')),
                              at(std::strstr(a, y)),
                              at(std::strpbrk(a, ",;")),
                              long(std::strspn(a, y)),
                              std::toupper(c),
                              std::tolower(c),
                              !std::ispunct(c) + 2 * !std::isspace(c) + 4 * !std::isxdigit(c) +
                                  8 * !std::iscntrl(c),
                              numbers[0],
                              numbers[2],
                              numbers[4],
                              std::div(c, 7).rem};
}

struct small {
  int n;
  double x;
};
struct large {
  long n[5];
};

double weigh(int groups, ...) {
  std::va_list list;
  va_start(list, groups);
  double sum = 0;
  while (groups-- != 0) {
    sum = 2 * sum + va_arg(list, int);
    sum += va_arg(list, small).x;
    sum += static_cast<double>(va_arg(list, large).n[4]);
    sum += va_arg(list, double);
  }
  va_end(list);
  return sum;
}

// In registers, these lose their alignment or their padding.
struct alignas(16) four_floats {
  float x, y, z, w;
};
struct alignas(16) lone_long {
  long n;
};
struct padded {
  struct {
  } nothing;
  long n;
};
struct alignas(32) wide {
  double x;
};

long weigh_classes(double first, int groups, ...) {
  std::va_list list;
  va_start(list, groups);
  auto sum = static_cast<long>(first);
  while (groups-- != 0) {
    sum = 3 * sum + va_arg(list, int);
    sum = 3 * sum + static_cast<long>(va_arg(list, four_floats).w);
    sum = 3 * sum + va_arg(list, lone_long).n;
    sum = 3 * sum + va_arg(list, padded).n;
    sum = 3 * sum + static_cast<long>(va_arg(list, __int128));
    sum = 3 * sum + static_cast<long>(va_arg(list, wide).x);
  }
  va_end(list);
  return sum;
}

int main() {
  check_same("snprintf", 400, [](std::size_t i) { return formatted(i); });
  check_same("strtod", 400, [](std::size_t i) { return parsed(i); }, within{0});
  check_same("strtod of a NaN", 4, [](std::size_t i) {
    const char* const texts[] = {"-nan", "NAN(0x_1)z", "-nan()", "nan(1"};
    char* end = nullptr;
    const bool is_negative = std::bit_cast<std::int64_t>(std::strtod(texts[i], &end)) < 0;
    return 2 * (end - texts[i]) + (is_negative ? 1 : 0);
  });
  check_same("<cstring>", 256, [](std::size_t i) { return c_strings(i); });
  check_same("variadic", 4, [](std::size_t i) {
    return weigh(static_cast<int>(i % 3), 1, small{2, 3.5}, large{{0, 0, 0, 0, long(i)}}, 0.25F, 'a', small{},
                 large{}, 8.0);
  });
  // The later groups find no registers left.
  check_same("variadic classes", 5, [](std::size_t i) {
    const four_floats floats{0, 0, 0, static_cast<float>(i)};
    const __int128 huge = 5;
    return weigh_classes(1.0, static_cast<int>(i), 1, floats, lone_long{2}, padded{{}, 3}, huge, wide{6}, 7,
                         floats, lone_long{8}, padded{{}, 9}, huge, wide{10}, 11, floats, lone_long{12},
                         padded{{}, 13}, huge, wide{14}, 15, floats, lone_long{16}, padded{{}, 17}, huge,
                         wide{18});
  });

  int digits = 2;
  kernelc::parallel_for(1, [=](std::size_t i) {
    // CHECK: 5000000000 -7 [    3] 1.23 ab 255 100%
    std::printf("%zu %lld [%*d] %.*f %.*s %hhu 100%%\n", i + 5'000'000'000, -7LL, digits + 3, 3, digits,
                1.234, digits, "abc", static_cast<unsigned char>(-1));
    // CHECK-NEXT: >line %d
    std::putchar('>');
    std::puts("line %d");
  });
}
