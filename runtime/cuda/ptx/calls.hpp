#pragma once

#include "cuda/ptx/lexer.hpp"

namespace kernelc::detail::cuda::ptx {

inline std::size_t count_calls(std::string_view text) {
  std::size_t calls = 0;
  lexer words(text);
  for (std::string_view word = words.next(); !word.empty(); word = words.next())
    calls += word == "call" || word == "call.uni" ? 1 : 0;
  return calls;
}

/// What the local variables of all functions take together. The compiler declares those of each as one array
/// of bytes.
inline std::size_t bytes_of_locals(std::string_view text) {
  std::size_t total = 0;
  lexer words(text);
  for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
    if (!word.starts_with("__local_depot") || words.next() != "[")
      continue;
    const std::string_view length = words.next();
    std::uint32_t bytes = 0;
    std::from_chars(length.data(), length.data() + length.size(), bytes);
    total += bytes;
  }
  return total;
}

} // namespace kernelc::detail::cuda::ptx
