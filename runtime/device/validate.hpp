#pragma once

#include "device/device_state.hpp"

#include <string>

namespace kernelc::detail {

/// Throws `launch_error` for a shape that `kernel` cannot have on `device`. Returns false for an empty grid.
bool validate(const config& shape, const registered_kernel& kernel, const device_state& device);
/// The same for an entry that the user loaded.
bool validate(const config& shape, const std::string& name, const device_state& device);

} // namespace kernelc::detail
