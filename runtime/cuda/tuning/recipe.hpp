// The ways in which one launch can be run, and which of them are worth trying. None of this needs a GPU.
#pragma once

#include "format/module.hpp"

#include <kernelc/config.hpp>
#include <kernelc/device.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernelc::detail::cuda {

/// How to make a variant.
struct recipe {
  std::uint32_t entry = 0;     ///< Its position among the kernel's.
  bool is_specialized = false; ///< The block and the recurring integers are constants.
  std::optional<dim3> block{}; ///< The real one, if it is not the entry's own.
  unsigned min_blocks = 0;     ///< How many blocks the registers must leave room for, or zero.

  friend bool operator==(const recipe&, const recipe&) = default;
};

/// Each stage varies one part of the best recipe so far.
enum class tuning_stage : unsigned { entries, blocks, registers, done };

/// How far tuning has come.
struct tuning_progress {
  recipe best;
  tuning_stage next = tuning_stage::entries;
};

std::string to_text(const tuning_progress& progress);
/// Nothing unless the text is one that `to_text` can give for a kernel with so many entries.
std::optional<tuning_progress> parse_progress(const std::string& text, std::size_t entries);
std::string to_text(dim3 extents);
/// For people.
std::string describe(const recipe& way, std::span<const format::entry> entries);

/// Whether `other` is right for every launch in such blocks that `chosen` is right for, and takes the same
/// parameters.
bool can_replace(const format::entry& other, const format::entry& chosen, const config& asked);

/// `best` through each entry that can replace `chosen` and would keep the GPU busy, and `best` unspecialised.
std::vector<recipe> with_other_entries(const recipe& best, std::span<const format::entry> entries,
                                       const format::entry& chosen, const config& asked,
                                       const device_properties& gpu);

/// `best` in blocks that are smaller, larger, wider and narrower. `real` is how it runs now.
std::vector<recipe> with_other_blocks(const recipe& best, const config& real, const device_properties& gpu);

struct register_use {
  unsigned registers;     ///< Of each thread.
  unsigned active_blocks; ///< On each multiprocessor.
};

/// `best` with more registers for fewer blocks, and with fewer registers for more.
std::vector<recipe> with_other_budgets(const recipe& best, const config& real, register_use use,
                                       const device_properties& gpu);

inline std::uint64_t blocks_in(dim3 grid) { return std::uint64_t{grid.x} * grid.y * grid.z; }

} // namespace kernelc::detail::cuda
