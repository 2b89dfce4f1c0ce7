// Compiles the variants of one entry for one kind of launch.
#pragma once

#include "cuda/code/loaded_code.hpp"
#include "cuda/tuning/recipe.hpp"
#include "module/registry.hpp"

#include <array>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace kernelc::detail::cuda {

/// What launches have in common if they can run the same variants, and are likely to favour the same one.
struct workload {
  static constexpr std::size_t max_values = 12;

  dim3 block;
  std::uint32_t shared_bytes = 0;
  std::uint8_t size_class = 0; ///< The number of bits in the count of blocks.
  bool has_values = true;      ///< Otherwise it stands for the launches whose values do not recur.
  std::array<std::uint64_t, max_values> values{};

  friend bool operator==(const workload&, const workload&) = default;
};

struct variant {
  recipe way;
  const format::entry* entry;
  loaded_function* function;
};

/// Owns all variants of an entry, for as long as its module lives: a graph may hold any that has ever run.
class variant_maker {
public:
  /// `plain` is the entry as it was compiled.
  variant_maker(context& owner, const registered_kernel& kernel, const format::entry& entry,
                loaded_function& plain);

  /// Null if the recipe is wrong for those launches, of which `example` is one, or if its code turns out
  /// poor. The context must be current. Throws `loading_postponed`.
  const variant* make(const recipe& way, const workload& launches, const config& example);
  /// A module with only that entry.
  const std::string& source_of(const format::entry& which) const;
  /// Whether all of the kernel's entries are sure to give the same bits.
  bool do_entries_agree() const;
  /// Changes with the code of any of the kernel's entries.
  std::size_t fingerprint() const;

  context& gpu;
  const registered_kernel& kernel;
  const format::compiled_kernel& code;
  const format::entry& entry;
  const variant plain;
  /// The positions among the entry's inputs of a workload's values.
  const std::vector<std::size_t> value_inputs;

private:
  std::optional<std::string> write(const recipe& way, const workload& launches, const config& own,
                                   unsigned bound) const;
  loaded_function* compile(const std::string& source, const format::entry& which);
  bool keeps_grid_resident(loaded_function& function, const workload& launches, const config& own) const;

  std::mutex mutex_; ///< Guards the next three, and is not held while compiling.
  /// By their source, since workloads that differ only in size share code.
  std::unordered_map<std::string, std::unique_ptr<loaded_function>> functions_;
  /// Compiled, but not loaded. Unloading one would wait for the GPU too, so all are kept.
  std::unordered_multimap<std::string, std::unique_ptr<compiled_ptx>> postponed_;
  std::deque<variant> variants_;
};

} // namespace kernelc::detail::cuda
