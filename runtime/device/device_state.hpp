// A GPU or the CPU device, as the rest of the runtime uses it.
#pragma once

#include "base/fork.hpp"
#include "device/backend.hpp"

#include <cstddef>
#include <memory>
#include <string>

namespace kernelc::detail {

class device_state {
public:
  device_state(std::unique_ptr<backend> implementation, int device_index, std::size_t position)
      : index(device_index), table_position(position),
        is_cpu(implementation->properties().kind == device_kind::cpu), native_(std::move(implementation)) {}

  /// Throws `driver_error` in a process that was forked after its first use of a device.
  backend& native() const {
    check_not_forked();
    return *native_;
  }
  const device_properties& properties() const noexcept { return native_->properties(); }
  /// As `KERNELC_DEVICE` spells it: `cpu`, `cuda:0`.
  std::string label() const { return is_cpu ? "cpu" : "cuda:" + std::to_string(index); }

  const int index;
  /// Below `max_devices`. Differs from `index` for the application's own contexts.
  const std::size_t table_position;
  const bool is_cpu;

private:
  std::unique_ptr<backend> native_;
};

/// The one that `KERNELC_DEVICE` chooses. The first call finds the devices.
device_state& default_device();
int count_devices();
device_state& device_at(int index);

} // namespace kernelc::detail
