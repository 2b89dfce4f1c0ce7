#include "cuda/tuning/tuner.hpp"

#include "base/settings.hpp"
#include "device/launch_transform.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kernelc::detail::cuda {

tuner::tuner(context& owner, const registered_kernel& kernel, const format::entry& entry,
             loaded_function& plain)
    : maker_(owner, kernel, entry, plain), measures_(tuning() != tuning_mode::off) {}

search* tuner::find(const config& asked, std::span<const std::byte> parameters) noexcept {
  const std::uint64_t blocks = blocks_in(asked.grid);
  // A kernel without loops that cannot fill the GPU ends too soon to be timed, and has little to fold.
  constexpr std::uint64_t fewest_straight_threads = 1 << 18;
  if (maker_.code.is_straight && maker_.value_inputs.empty() &&
      (!measures_ || blocks < fewest_straight_threads / threads_in(asked.block)))
    return nullptr;

  workload seen{asked.block, static_cast<std::uint32_t>(asked.shared_bytes),
                static_cast<std::uint8_t>(std::bit_width(blocks))};
  for (std::size_t index = 0; index < maker_.value_inputs.size(); ++index) {
    const format::input& input = maker_.entry.inputs[maker_.value_inputs[index]];
    std::memcpy(&seen.values[index], parameters.data() + input.position, input.size);
  }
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

search* tuner::add(const workload& launches, const config& example) noexcept {
  const std::size_t count = count_.load(std::memory_order_relaxed);
  search& made = searches_[count].emplace(maker_, launches, example);
  count_.store(count + 1, std::memory_order_release);
  return &made;
}

} // namespace kernelc::detail::cuda
