// Writes what is known of a launch into an entry.
#pragma once

#include "cuda/ptx/outline.hpp"

#include <kernelc/config.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace kernelc::detail::cuda::ptx {

/// What a variant of an entry may assume.
struct assumptions {
  std::map<std::size_t, std::uint64_t> parameters{}; ///< Values, by the parameter's index.
  std::optional<dim3> block{};
  /// Has the JIT compiler use few enough registers for such a block. Without `min_blocks`, an entry's own
  /// bound stays.
  unsigned max_threads = 0;
  /// Has it use the registers that leave room for this many such blocks on a multiprocessor.
  unsigned min_blocks = 0;
};

struct variant {
  std::string text;
  std::size_t replaced = 0; ///< How many loads became constants.
};

/// The module with its entry `name` under `assumed`; that takes the same parameters. Nothing if there is no
/// such entry.
std::optional<variant> make_variant(std::string_view text, std::string_view name, const assumptions& assumed);

/// Whether the entry's head says more than how large a block may be. Its author has then settled the block
/// and the registers, and `min_blocks` must not be assumed.
bool has_fixed_resources(const entry& item);

} // namespace kernelc::detail::cuda::ptx
