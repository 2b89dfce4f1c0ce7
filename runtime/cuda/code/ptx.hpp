// Reads and rewrites PTX text, as far as the runtime needs to. Any text is safe to give; what is not
// understood is left as it is.
#pragma once

#include <kernelc/config.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

std::vector<entry> find_entries(std::string_view text);

/// What a variant of an entry may assume.
struct assumptions {
  std::map<std::size_t, std::uint64_t> parameters{}; ///< Values, by the parameter's index.
  std::optional<dim3> block{};
  unsigned max_threads = 0; ///< Has the JIT compiler use few enough registers for such a block.
};

struct variant {
  std::string text;
  std::size_t replaced = 0; ///< How many loads became constants.
};

/// The module with no entry but `name`, under `assumed`; it takes the same parameters. Nothing if there is no
/// such entry.
std::optional<variant> make_variant(std::string_view text, std::string_view name, const assumptions& assumed);
/// The same, given what `find_entries` found in `text`.
std::optional<variant> make_variant(std::string_view text, std::span<const entry> entries,
                                    std::string_view name, const assumptions& assumed);

} // namespace kernelc::detail::cuda::ptx
