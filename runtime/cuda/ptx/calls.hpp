// The calls of a module, as far as compiling it function by function needs to know.
#pragma once

#include "cuda/ptx/lexer.hpp"

#include <string>
#include <unordered_set>
#include <utility>

namespace kernelc::detail::cuda::ptx {

inline bool is_call(std::string_view word) { return word == "call" || word == "call.uni"; }

inline std::size_t count_calls(std::string_view text) {
  std::size_t calls = 0;
  lexer words(text);
  for (std::string_view word = words.next(); !word.empty(); word = words.next())
    calls += is_call(word) ? 1 : 0;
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

/// Drops each `.noreturn`, and puts an `exit` after the calls of those functions instead.
///
/// In relocatable code, NVIDIA's assembler lets the way to such a call overwrite registers that the whole
/// warp shares. When one thread fails, its neighbours would then go on with wrong addresses and loop bounds.
inline std::string without_noreturn(std::string_view text) {
  std::string result;
  const char* copied = text.data();
  const auto copy_up_to = [&](const char* end) { result.append(std::exchange(copied, end), end); };

  std::unordered_set<std::string_view> never_return;
  std::string_view
      function; // The last that was declared. One that never returns has no result before its name.
  bool is_guarded = false;
  bool needs_exit = false;
  lexer words(text);
  for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
    if (word == ".func") {
      function = words.next();
    } else if (word == ".noreturn") {
      never_return.insert(function);
      copy_up_to(word.data());
      copied = end_of(word);
    } else if (word == "@") {
      is_guarded = true;
    } else if (is_call(word)) {
      needs_exit = !is_guarded && never_return.contains(words.next());
    } else if (word == ";") {
      is_guarded = false;
      if (std::exchange(needs_exit, false)) {
        copy_up_to(end_of(word));
        result += " exit;";
      }
    }
  }
  copy_up_to(end_of(text));
  return result;
}

} // namespace kernelc::detail::cuda::ptx
