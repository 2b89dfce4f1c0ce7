// What differs between versions of libstdc++ and glibc gives the host's results in a kernel.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cinttypes>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef _GLIBCXX_ASSERTIONS
#error "without -O, libstdc++ 15 has turned its assertions on"
#endif

namespace gpu = kernelc;

/// libstdc++ 13 moved this case out of line: each way in which a string's own letters can replace some of it.
template <class String>
static void check_replacing_from_within(const String& original) {
  constexpr std::size_t length = 7;
  const auto replace = [](String& text, std::size_t i) {
    const std::size_t source = i % length;
    text.replace(i / length % length, i / length / length % length, text.data() + source,
                 std::min(i / length / length / length, length - source));
  };
  std::vector<String> texts(length * length * length * length, original);
  for (String& text : texts)
    text.reserve(2 * length);
  std::vector<String> expected = texts;
  for (std::size_t i = 0; i < expected.size(); ++i)
    replace(expected[i], i);
  gpu::parallel_for(texts.size(), [&](std::size_t i) { replace(texts[i], i); });
  CHECK(texts == expected);
}

/// glibc 2.38 gave these functions new symbols, which also read "0b".
static void check_parsing() {
  const std::vector<std::string> texts = {"12", "-7", "0b101", "0B2", "0x1f", "-0b11"};
  const auto parse = [](const std::string& text) {
    const char* letters = text.c_str();
    return std::vector<long long>{std::stoi(text),
                                  std::stoll(text, nullptr, 0),
                                  std::strtol(letters, nullptr, 0),
                                  std::strtoll(letters, nullptr, 2),
                                  static_cast<long long>(std::strtoul(letters, nullptr, 16)),
                                  std::strtoimax(letters, nullptr, 0),
                                  std::atoi(letters)};
  };
  std::vector<std::vector<long long>> numbers(texts.size());
  gpu::parallel_for(texts.size(), [&](std::size_t i) { numbers[i] = parse(texts[i]); });
  for (std::size_t i = 0; i < texts.size(); ++i)
    CHECK(numbers[i] == parse(texts[i]));
  CHECK(numbers[2][2] == (__GLIBC_PREREQ(2, 38) ? 5 : 0));
}

int main() {
  check_replacing_from_within(std::string("abcdefg"));
  check_replacing_from_within(std::wstring(L"abcdefg"));
  check_parsing();
}
