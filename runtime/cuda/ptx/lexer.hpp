// This folder reads and rewrites PTX text, as far as the runtime needs to. Any text is safe to give; what is
// not understood is left as it is.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kernelc::detail::cuda::ptx {

/// Cuts text into words (directives, opcodes, names, numbers), strings and single signs, without the
/// comments.
class lexer {
public:
  explicit lexer(std::string_view text) : rest_(text) {}

  /// Empty at the end.
  std::string_view next() {
    skip_blanks();
    std::size_t size = std::min<std::size_t>(1, rest_.size());
    if (rest_.starts_with('"')) {
      while (size < rest_.size() && rest_[size] != '"')
        size += rest_[size] == '\\' ? 2 : 1;
      size = std::min(size + 1, rest_.size());
    } else if (size != 0 && is_word(rest_.front())) {
      while (size < rest_.size() && is_word(rest_[size]))
        ++size;
    }
    const std::string_view token = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return token;
  }

private:
  static bool is_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || c == '%' || c == '$';
  }

  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t at = rest_.find(end, from);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  }

  void skip_blanks() {
    for (;;) {
      while (!rest_.empty() && is_blank(rest_.front()))
        rest_.remove_prefix(1);
      if (rest_.starts_with("//"))
        skip_past("\n", 2);
      else if (rest_.starts_with("/*"))
        skip_past("*/", 2);
      else
        return;
    }
  }

  std::string_view rest_;
};

inline const char* end_of(std::string_view text) { return text.data() + text.size(); }

/// `ld` for `ld.param.u32`, and `%tid` for `%tid.x`.
inline std::string_view first_part(std::string_view word) { return word.substr(0, word.find('.')); }

/// `%rd` for `%rd12`, which is how `.reg` declares it.
inline std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

inline std::optional<std::size_t> to_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  text.remove_prefix(is_hex ? 2 : 0);
  std::uint32_t value = 0;
  const auto [end, problem] = std::from_chars(text.data(), end_of(text), value, is_hex ? 16 : 10);
  return problem == std::errc{} && end == end_of(text) ? std::optional<std::size_t>(value) : std::nullopt;
}

/// 32 for `b32`, `u32`, `s32` or `f32`; 0 for what is no such type.
inline std::size_t bits_of(std::string_view type) {
  if (type.empty() || std::string_view("busf").find(type.front()) == std::string_view::npos)
    return 0;
  const std::size_t bits = to_number(type.substr(1)).value_or(0);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 || bits == 128 ? bits : 0;
}

/// Where that token first stands in the text.
inline std::optional<const char*> find_token(std::string_view text, std::string_view wanted) {
  lexer tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == wanted)
      return token.data();
  }
  return std::nullopt;
}

/// Whether `is_wanted` holds for any token of the text.
template <class Predicate>
bool any_token(std::string_view text, Predicate is_wanted) {
  lexer tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (is_wanted(token))
      return true;
  }
  return false;
}

} // namespace kernelc::detail::cuda::ptx
