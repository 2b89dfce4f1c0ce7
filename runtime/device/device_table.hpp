// The devices of the process. They are found on first use and never destroyed, so buffers may outlive `main`.
#pragma once

#include "base/limits.hpp"
#include "device/device_state.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <vector>

namespace kernelc::detail {

/// First come the devices that `device_count` counts, and then the application's contexts.
class device_table {
public:
  /// The first call finds the devices. If that fails, every call tries again and reports the cause anew.
  static device_table& instance();
  /// Every device and context that is in use. Does not look for any.
  static std::vector<device_state*> all_found();

  /// `make` is given the position that the device will have in the table. Calls must not overlap.
  device_state& add(int index,
                    const std::function<std::unique_ptr<backend>(std::size_t table_position)>& make);
  /// Throws `error` unless `index` is below `count()`.
  device_state& at(int index) const;
  int count() const noexcept { return count_; }
  /// The one that `KERNELC_DEVICE` chooses.
  device_state& chosen() const noexcept { return *chosen_; }

private:
  device_table();

  std::array<std::unique_ptr<device_state>, max_devices> devices_;
  std::atomic<std::size_t> used_ = 0;
  int count_ = 0;
  device_state* chosen_ = nullptr;
};

/// Adds the machine's devices to an empty table, and returns the index of the chosen one. That takes both
/// back ends, which this folder does not know, so it leaves the definition to api/find_devices.cpp.
int find_devices(device_table& table);

} // namespace kernelc::detail
