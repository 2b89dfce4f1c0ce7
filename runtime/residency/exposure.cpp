#include "residency/exposure.hpp"

#include "base/hand_over.hpp"
#include "residency/resident_state.hpp"

#include <atomic>
#include <unordered_set>

namespace kernelc::detail {
namespace {

struct exposed_list {
  std::shared_mutex rewiring;
  std::mutex mutex; ///< Guards `residents`. Taken after `rewiring`.
  std::unordered_set<resident_state*> residents;
};

exposed_list& exposed() {
  return immortal([] { return new exposed_list; });
}

std::atomic<std::size_t> exposed_count = 0;

} // namespace

void list_exposed(resident_state& resident) {
  const std::scoped_lock lock(exposed().mutex);
  exposed().residents.insert(&resident);
  exposed_count = exposed().residents.size();
}

void unlist_exposed(resident_state& resident) noexcept {
  if (is_forked())
    return;
  const std::shared_lock not_in_use(exposed().rewiring);
  const std::scoped_lock lock(exposed().mutex);
  exposed().residents.erase(&resident);
  exposed_count = exposed().residents.size();
}

bool has_exposed_residents() noexcept { return exposed_count.load(std::memory_order_relaxed) != 0; }

void rewiring_lock::lock_for_named() { shared_ = std::shared_lock(exposed().rewiring); }

std::vector<resident_state*> rewiring_lock::lock_for_exposed(const device_state& device) {
  exclusive_ = std::unique_lock(exposed().rewiring);
  const std::scoped_lock lock(exposed().mutex);
  std::vector<resident_state*> found;
  for (resident_state* resident : exposed().residents)
    if (&resident->device() == &device && resident->is_usable())
      found.push_back(resident);
  return found;
}

void rewiring_lock::unlock() {
  shared_ = {};
  exclusive_ = {};
}

} // namespace kernelc::detail
