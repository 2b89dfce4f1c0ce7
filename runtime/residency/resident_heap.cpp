#include "residency/resident_heap.hpp"

#include "base/hand_over.hpp"
#include "base/limits.hpp"
#include "base/settings.hpp"

#include <kernelc/detail/abi.hpp>

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <vector>

namespace kernelc::detail {
namespace {

std::size_t spare_bytes() { return std::min(heap_bytes(), std::size_t{1} << 30); }

struct idle_heap {
  std::weak_ptr<resident_memory> memory; ///< Only residents keep it.
  std::int64_t live_blocks;
};

struct idle_heaps {
  std::mutex mutex;
  std::array<std::vector<idle_heap>, max_devices> of_device;
};

idle_heaps& all_idle_heaps() {
  return immortal([] { return new idle_heaps; });
}

} // namespace

resident_heap::resident_heap(stream_state& stream) : stream_(stream) {
  {
    const std::scoped_lock lock(all_idle_heaps().mutex);
    for (auto& idle = all_idle_heaps().of_device[stream.device.table_position]; !memory_ && !idle.empty();
         idle.pop_back()) {
      memory_ = idle.back().memory.lock();
      live_blocks_ = memory_ ? idle.back().live_blocks : 0;
    }
  }
  if (!memory_)
    memory_ = std::make_shared<resident_memory>(stream.new_heap(spare_bytes()).share());
}

resident_heap::~resident_heap() {
  if (!is_reusable_)
    return;
  try {
    const std::scoped_lock lock(all_idle_heaps().mutex);
    all_idle_heaps().of_device[stream_.device.table_position].push_back({memory_, live_blocks_});
  } catch (const std::bad_alloc&) {
    return; // The next launch makes a new heap.
  }
}

bool resident_heap::inspect() {
  const heap_state state = read_heap_state(stream_, memory_->data());
  memory_->used = state.used;
  is_reusable_ = state.used <= heap_control_bytes + spare_bytes();
  return std::exchange(live_blocks_, state.live_blocks) != state.live_blocks;
}

} // namespace kernelc::detail
