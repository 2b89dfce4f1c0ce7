#include "cuda/tuning/tuner.hpp"

#include "base/settings.hpp"
#include "cuda/tuning/stored_progress.hpp"
#include "device/launch_transform.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace kernelc::detail::cuda {

tuner::tuner(context& owner, const registered_kernel& kernel, const format::entry& entry,
             loaded_function& plain)
    : maker_(owner, kernel, entry, plain), measures_(tuning() != tuning_mode::off) {}

/// A kernel without loops that cannot fill the GPU ends too soon to be timed, and has little to fold.
bool tuner::is_too_short(const config& asked) const noexcept {
  constexpr std::uint64_t fewest_straight_threads = 1 << 18;
  return maker_.code.is_straight && maker_.value_inputs.empty() &&
         (!measures_ || std::min(blocks_in(asked.grid), fewest_straight_threads) * threads_in(asked.block) <
                            fewest_straight_threads);
}

workload tuner::workload_of(const config& asked, std::span<const std::byte> parameters) const noexcept {
  workload seen{asked.block, static_cast<std::uint32_t>(asked.shared_bytes),
                static_cast<std::uint8_t>(std::bit_width(blocks_in(asked.grid)))};
  for (std::size_t index = 0; index < maker_.value_inputs.size(); ++index) {
    const format::input& input = maker_.entry.inputs[maker_.value_inputs[index]];
    std::memcpy(&seen.values[index], parameters.data() + input.position, input.size);
  }
  return seen;
}

// A program may enqueue all its launches before a background thread could have loaded anything.
void tuner::recall(const config& asked, std::span<const std::byte> parameters) {
  // The driver has the variant in its own cache, unless that is off.
  const char* uncached = std::getenv("CUDA_CACHE_DISABLE");
  if (!measures_ || is_too_short(asked) || (uncached != nullptr && uncached == std::string_view("1")))
    return;
  const workload seen = workload_of(asked, parameters);
  const std::lock_guard lock(mutex_);
  if (count_ == 0 && stored_progress(maker_, seen)) {
    ++with_values_;
    add(seen, asked, /*starts_now=*/true);
  }
}

search* tuner::find(const config& asked, std::span<const std::byte> parameters) noexcept {
  if (is_too_short(asked))
    return nullptr;
  workload seen = workload_of(asked, parameters);
  if (search* known = find(seen))
    return known;

  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && find(seen) == nullptr && recurs(seen)) {
    ++with_values_;
    return add(seen, asked);
  }
  seen.has_values = false;
  seen.values = {};
  if (search* known = find(seen))
    return known;
  // A prime, so that each step of a cycle gets its turn.
  constexpr std::uint64_t launches_per_search = 61;
  const bool is_due = lock && ++launches_without_search_ % launches_per_search == 0;
  return is_due && count_ - with_values_ < max_without_values && measures_ ? add(seen, asked) : nullptr;
}

search* tuner::find(const workload& wanted) noexcept {
  const std::size_t count = count_.load(std::memory_order_acquire);
  for (std::size_t index = 0; index < count; ++index) {
    if (searches_[index]->launches() == wanted)
      return &*searches_[index];
  }
  return nullptr;
}

/// Each workload must have recurred more often than the last, so values that drift soon stop costing
/// anything.
bool tuner::recurs(const workload& seen) noexcept {
  if (with_values_ == max_with_values)
    return false;
  const auto found = std::ranges::find(sightings_, seen, &sighting::launches);
  if (found != sightings_.end())
    return ++found->count >= 2U << std::min<std::size_t>(with_values_, 7);
  sightings_[next_sighting_++ % sightings_.size()] = {seen, 1};
  return false;
}

search* tuner::add(const workload& launches, const config& example, bool starts_now) noexcept {
  const std::size_t count = count_.load(std::memory_order_relaxed);
  search& made = searches_[count].emplace(maker_, launches, example);
  if (starts_now)
    made.start_now();
  count_.store(count + 1, std::memory_order_release);
  return &made;
}

} // namespace kernelc::detail::cuda
