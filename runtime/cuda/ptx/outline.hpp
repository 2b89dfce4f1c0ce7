// The entries of a module, and what each of them needs of the rest.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kernelc::detail::cuda::ptx {

/// An `.entry` with a body. The views are into the text.
struct entry {
  std::string_view name;
  std::vector<std::string_view> parameter_names;
  std::vector<std::size_t> parameter_sizes;
  std::string_view head; ///< From its first directive to its body.
  std::string_view body; ///< With its braces.
};

/// Refers to the text.
class outline {
public:
  explicit outline(std::string_view text);

  const std::vector<entry>& entries() const noexcept { return entries_; }
  /// Null if there is none.
  const entry* find(std::string_view name) const;

  /// A module of those entries, with only the functions and variables that they use.
  std::string extract(std::span<const std::string_view> names) const;
  std::string extract(std::string_view name) const { return extract({&name, 1}); }
  /// Whether the entry uses a variable in global or constant memory, of which each module has its own copy.
  bool uses_constants(std::string_view name) const;

private:
  /// An entry, a function, a function's declaration or a variable.
  struct item {
    std::string_view text;
    bool is_constant = false;
  };

  /// By position in `items_`: whether the entries lead to it.
  std::vector<bool> reached_from(std::span<const std::string_view> names) const;

  std::string_view text_;
  std::vector<entry> entries_;
  std::vector<item> items_;
  std::unordered_multimap<std::string_view, std::size_t> positions_; ///< In `items_`, by name.
  std::vector<std::string_view> other_words_;                        ///< Those outside all items.
  bool has_debug_info_ = false;
};

} // namespace kernelc::detail::cuda::ptx
