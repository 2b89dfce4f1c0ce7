// Residents that a kernel can reach although its launch does not name them.
//
// A resident is *exposed* once a pointer into it may be kept outside it: in a buffer, in another resident or
// on the host. A kernel that stores pointers through such a pointer may grow the resident's containers, so
// its launch must look after all the exposed residents of its device.
#pragma once

#include "device/device_state.hpp"

#include <mutex>
#include <shared_mutex>
#include <vector>

namespace kernelc::detail {

class resident_state;

void list_exposed(resident_state& resident);
/// Waits until no launch is looking after it.
void unlist_exposed(resident_state& resident) noexcept;
bool has_exposed_residents() noexcept;

/// Held while a launch may change the pointers of residents. Launches that name their residents run side by
/// side; one that may reach all the exposed ones runs alone, so that it finds none of them half changed.
class rewiring_lock {
public:
  void lock_for_named();
  /// Returns the exposed residents of `device`, which stay alive until the lock ends.
  std::vector<resident_state*> lock_for_exposed(const device_state& device);
  void unlock();

private:
  std::shared_lock<std::shared_mutex> shared_;
  std::unique_lock<std::shared_mutex> exclusive_;
};

} // namespace kernelc::detail
