#include "cuda/code/ptx.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace kernelc::detail::cuda::ptx {
namespace {

using std::string_view;

/// Cuts text into words (directives, opcodes, names, numbers), strings and single signs, without the
/// comments.
class lexer {
public:
  explicit lexer(string_view text) : rest_(text) {}

  /// Empty at the end.
  string_view next() {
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
    const string_view token = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return token;
  }

private:
  static bool is_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || c == '%' || c == '$';
  }

  void skip_past(string_view end, std::size_t from) {
    const std::size_t at = rest_.find(end, from);
    rest_.remove_prefix(at == string_view::npos ? rest_.size() : at + end.size());
  }

  void skip_blanks() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (rest_.starts_with("//"))
        skip_past("\n", 2);
      else if (rest_.starts_with("/*"))
        skip_past("*/", 2);
      else
        return;
    }
  }

  string_view rest_;
};

const char* end_of(string_view text) { return text.data() + text.size(); }

std::optional<std::size_t> to_number(string_view text) {
  const bool is_hex = text.starts_with("0x");
  text.remove_prefix(is_hex ? 2 : 0);
  std::uint32_t value = 0;
  const auto [end, problem] = std::from_chars(text.data(), end_of(text), value, is_hex ? 16 : 10);
  return problem == std::errc{} && end == end_of(text) ? std::optional<std::size_t>(value) : std::nullopt;
}

/// 32 for `b32`, `u32`, `s32` or `f32`; 0 for what is no such type.
std::size_t bits_of(string_view type) {
  if (type.empty() || string_view("busf").find(type.front()) == string_view::npos)
    return 0;
  const std::size_t bits = to_number(type.substr(1)).value_or(0);
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 || bits == 128 ? bits : 0;
}

/// Reads `.param .align 8 .b8 name[16], ...` up to the closing parenthesis.
void read_parameters(lexer& tokens, entry& result) {
  string_view name;
  std::size_t size = 0;
  for (string_view token = tokens.next(), previous; !token.empty();
       previous = std::exchange(token, tokens.next())) {
    if (token == "," || token == ")") {
      if (!name.empty()) {
        result.parameter_names.push_back(std::exchange(name, {}));
        result.parameter_sizes.push_back(std::exchange(size, 0));
      }
      if (token == ")")
        return;
    } else if (token.front() == '.') {
      // Directives may be run together: `.u64.ptr.global`.
      for (string_view rest = token; !rest.empty();
           rest.remove_prefix(std::min(rest.find('.', 1), rest.size())))
        size = std::max(size, bits_of(rest.substr(1, rest.find('.', 1) - 1)) / 8);
    } else if (previous == "[") {
      size *= to_number(token).value_or(0);
    } else if (name.empty() && !to_number(token)) {
      name = token;
    }
  }
}

/// Reads what follows `.entry`. Nothing for a declaration, or a body that does not end.
std::optional<entry> read_entry(lexer& tokens, const char* start) {
  entry result;
  result.name = tokens.next();
  string_view token = tokens.next();
  if (token == "(")
    read_parameters(tokens, result);
  for (bool in_pragma = false; token != "{"; token = tokens.next()) {
    if (token.empty() || (token == ";" && !std::exchange(in_pragma, false)))
      return std::nullopt;
    in_pragma = in_pragma || token == ".pragma";
  }
  result.head = {start, token.data()};
  for (std::size_t depth = 1; depth != 0;) {
    token = tokens.next();
    if (token.empty())
      return std::nullopt;
    depth = depth + (token == "{" ? 1 : 0) - (token == "}" ? 1 : 0);
  }
  result.body = {end_of(result.head), end_of(token)};
  return result;
}

/// Turns loads of parameters and reads of the block's extents into moves of constants.
class body_rewriter {
public:
  body_rewriter(const entry& source, const assumptions& assumed) : entry_(source), assumed_(assumed) {}

  void append_to(variant& result) {
    lexer tokens(entry_.body);
    const char* copied = entry_.body.data();
    for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (token != ".reg" && token != "mov.u32" && !token.starts_with("ld.param."))
        continue;
      operands following;
      lexer ahead = tokens;
      std::ranges::generate(following, [&] { return ahead.next(); });
      if (token == ".reg") {
        declare(following);
        continue;
      }
      const std::optional<std::string> move =
          token == "mov.u32" ? block_extent(following) : parameter(token, following);
      if (!move)
        continue;
      result.text.append(copied, token.data()).append(*move);
      ++result.replaced;
      while (token != ";")
        token = tokens.next();
      copied = token.data();
    }
    result.text.append(copied, end_of(entry_.body));
  }

private:
  using operands = std::array<string_view, 6>;

  /// `.reg .b32 %r<9>;`
  void declare(const operands& words) {
    if (words[0].starts_with('.') && words[2] == "<")
      register_bits_[words[1]] = words[0].starts_with(".f") ? 0 : bits_of(words[0].substr(1));
  }

  /// `mov.u32 %r1, %ntid.x;`
  std::optional<std::string> block_extent(const operands& words) const {
    if (!assumed_.block || words[1] != "," || words[3] != ";")
      return std::nullopt;
    const dim3 block = *assumed_.block;
    for (const auto& [name, extent] :
         {std::pair{"%ntid.x", block.x}, {"%ntid.y", block.y}, {"%ntid.z", block.z}}) {
      if (words[2] == name)
        return "mov.u32 " + std::string(words[0]) + ", " + std::to_string(extent);
    }
    return std::nullopt;
  }

  /// `ld.param.s32 %rd1, [name];`, which extends the value if the register is wider than the type.
  std::optional<std::string> parameter(string_view opcode, const operands& words) const {
    if (words[1] != "," || words[2] != "[" || words[4] != "]" || words[5] != ";")
      return std::nullopt;
    const auto index = static_cast<std::size_t>(std::ranges::find(entry_.parameter_names, words[3]) -
                                                entry_.parameter_names.begin());
    const auto known = assumed_.parameters.find(index);
    const auto declared =
        register_bits_.find(words[0].substr(0, words[0].find_last_not_of("0123456789") + 1));
    if (index == entry_.parameter_names.size() || known == assumed_.parameters.end() ||
        declared == register_bits_.end())
      return std::nullopt;
    const string_view type = opcode.substr(string_view("ld.param.").size());
    const std::size_t loaded = bits_of(type);
    const std::size_t held = declared->second;
    if (loaded == 0 || type.front() == 'f' || loaded / 8 > entry_.parameter_sizes[index] || held < loaded ||
        held < 16 || held > 64)
      return std::nullopt;
    std::uint64_t value = known->second << (64 - loaded);
    value = type.front() == 's'
                ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value) >> (64 - loaded))
                : value >> (64 - loaded);
    value &= ~std::uint64_t{0} >> (64 - held);
    std::array<char, 16> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr;
    return "mov.b" + std::to_string(held) + " " + std::string(words[0]) + ", 0x" +
           std::string(digits.data(), end);
  }

  const entry& entry_;
  const assumptions& assumed_;
  std::map<string_view, std::size_t> register_bits_;
};

bool has_launch_bound(const entry& item) {
  lexer tokens(item.head);
  for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ".maxntid" || token == ".reqntid")
      return true;
  }
  return false;
}

} // namespace

std::vector<entry> find_entries(string_view text) {
  std::vector<entry> result;
  lexer tokens(text);
  for (string_view token = tokens.next(), previous; !token.empty();
       previous = std::exchange(token, tokens.next())) {
    if (token != ".entry")
      continue;
    const bool has_linkage = previous == ".visible" || previous == ".weak";
    if (std::optional<entry> found = read_entry(tokens, has_linkage ? previous.data() : token.data()))
      result.push_back(std::move(*found));
  }
  return result;
}

std::optional<variant> make_variant(string_view text, string_view name, const assumptions& assumed) {
  return make_variant(text, find_entries(text), name, assumed);
}

std::optional<variant> make_variant(string_view text, std::span<const entry> entries, string_view name,
                                    const assumptions& assumed) {
  const auto chosen = std::ranges::find(entries, name, &entry::name);
  if (chosen == entries.end())
    return std::nullopt;
  // Debug sections name the labels of every entry.
  const bool keeps_others =
      string_view(end_of(entries.back().body), end_of(text)).find(".debug_info") != string_view::npos;
  variant result;
  const char* copied = text.data();
  for (const entry& item : entries) {
    if (&item != &*chosen && keeps_others)
      continue;
    result.text.append(copied, item.head.data());
    copied = end_of(item.body);
    if (&item != &*chosen)
      continue;
    result.text += item.head;
    if (assumed.max_threads != 0 && !has_launch_bound(item))
      result.text += "\n.maxntid " + std::to_string(assumed.max_threads) + ", 1, 1\n";
    body_rewriter(item, assumed).append_to(result);
  }
  result.text.append(copied, end_of(text));
  return result;
}

} // namespace kernelc::detail::cuda::ptx
