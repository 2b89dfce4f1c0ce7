#include "cuda/ptx/outline.hpp"

#include "cuda/ptx/lexer.hpp"

#include <utility>

namespace kernelc::detail::cuda::ptx {
namespace {

using std::string_view;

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

struct definition {
  string_view name;
  const char* end;
};

/// Reads what follows `.func` or a variable's state space. Nothing if it does not end.
std::optional<definition> read_definition(lexer& tokens, bool is_function) {
  string_view name;
  std::size_t depth = 0;
  for (string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "(" || token == "{")
      ++depth;
    else if (depth != 0 && (token == ")" || token == "}"))
      --depth;
    else if (depth == 0 && name.empty() && token.front() != '.' && !to_number(token))
      name = token;
    if (depth == 0 && (token == ";" || (is_function && token == "}")))
      return definition{name, end_of(token)};
  }
  return std::nullopt;
}

} // namespace

outline::outline(string_view text) : text_(text) {
  lexer tokens(text);
  const auto add = [&](string_view name, string_view whole, bool is_constant) {
    positions_.emplace(name, items_.size());
    items_.push_back({whole, is_constant});
  };
  for (string_view token = tokens.next(), previous; !token.empty();
       previous = std::exchange(token, tokens.next())) {
    const bool has_linkage =
        previous == ".visible" || previous == ".weak" || previous == ".extern" || previous == ".common";
    const char* start = has_linkage ? previous.data() : token.data();
    const bool is_constant = token == ".global" || token == ".const";
    if (token == ".entry") {
      if (std::optional<entry> found = read_entry(tokens, start)) {
        add(found->name, {start, end_of(found->body)}, false);
        entries_.push_back(std::move(*found));
      }
    } else if (is_constant || token == ".shared" || token == ".func") {
      if (const std::optional<definition> found = read_definition(tokens, token == ".func"))
        add(found->name, {start, found->end}, is_constant);
    } else if (token == ".debug_info") {
      has_debug_info_ = true;
    } else if (token.size() > 1 && token.front() != '.' && !to_number(token)) {
      other_words_.push_back(token);
    }
  }
}

const entry* outline::find(string_view name) const {
  const auto found = std::ranges::find(entries_, name, &entry::name);
  return found != entries_.end() ? &*found : nullptr;
}

std::vector<bool> outline::reached_from(std::span<const string_view> names) const {
  std::vector<bool> is_reached(items_.size());
  std::vector<std::size_t> pending;
  const auto reach = [&](string_view name) {
    for (auto [at, end] = positions_.equal_range(name); at != end; ++at) {
      if (!is_reached[at->second])
        pending.push_back(at->second);
      is_reached[at->second] = true;
    }
  };
  std::ranges::for_each(names, reach);
  std::ranges::for_each(other_words_, reach);
  while (!pending.empty()) {
    lexer tokens(items_[pending.back()].text);
    pending.pop_back();
    for (string_view token = tokens.next(); !token.empty(); token = tokens.next())
      reach(token);
  }
  return is_reached;
}

std::string outline::extract(std::span<const string_view> names) const {
  // Debug sections name the labels of every entry.
  if (has_debug_info_)
    return std::string(text_);
  const std::vector<bool> is_reached = reached_from(names);
  std::string result;
  const char* copied = text_.data();
  for (std::size_t position = 0; position < items_.size(); ++position) {
    const string_view before(copied, items_[position].text.data());
    if (is_reached[position])
      result.append(before).append(items_[position].text);
    else if (!lexer(before).next().empty())
      result.append(before);
    copied = end_of(items_[position].text);
  }
  return result.append(copied, end_of(text_));
}

bool outline::uses_constants(string_view name) const {
  const std::vector<bool> is_reached = reached_from({&name, 1});
  for (std::size_t position = 0; position < items_.size(); ++position) {
    if (is_reached[position] && items_[position].is_constant)
      return true;
  }
  return false;
}

} // namespace kernelc::detail::cuda::ptx
