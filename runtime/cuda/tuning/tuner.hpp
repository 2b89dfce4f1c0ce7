// Notices which workloads an entry keeps being launched with, and has a search for each of those.
#pragma once

#include "cuda/tuning/search.hpp"

#include <span>

namespace kernelc::detail::cuda {

class tuner {
public:
  /// `plain` is the entry as it was compiled.
  tuner(context& owner, const registered_kernel& kernel, const format::entry& entry, loaded_function& plain);

  /// For the entry's first launch, which waits for code anyway: loads what an earlier run chose for it.
  void recall(const config& asked, std::span<const std::byte> parameters);
  /// Null if the launch is to run the plain code. Never waits, and allocates nothing.
  search* find(const config& asked, std::span<const std::byte> parameters) noexcept;

private:
  static constexpr std::size_t max_with_values = 12;
  static constexpr std::size_t max_without_values = 4;

  struct sighting {
    workload launches;
    unsigned count = 0;
  };

  bool is_too_short(const config& asked) const noexcept;
  workload workload_of(const config& asked, std::span<const std::byte> parameters) const noexcept;
  search* find(const workload& wanted) noexcept;
  bool recurs(const workload& seen) noexcept;
  search* add(const workload& launches, const config& example, bool starts_now = false) noexcept;

  variant_maker maker_;
  const bool measures_; ///< Otherwise it only specialises.
  /// Those below the count stay as they are.
  std::array<std::optional<search>, max_with_values + max_without_values> searches_;
  std::atomic<std::size_t> count_ = 0;

  std::mutex mutex_; ///< Guards what follows, and adding a search.
  std::array<sighting, 8> sightings_;
  std::size_t next_sighting_ = 0;
  std::size_t with_values_ = 0;
  std::uint64_t launches_without_search_ = 0;
};

} // namespace kernelc::detail::cuda
