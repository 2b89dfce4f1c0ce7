// How a device thread's failure reaches the host.
#pragma once

#include "device/memory/allocation.hpp"

#include <kernelc/config.hpp>

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace kernelc::detail {

/// A `failure_state` on the device and its `failure_report` in pinned memory, so that looking for a failure
/// costs one load.
class failure_channel {
public:
  explicit failure_channel(device_state& device);

  void* address() const noexcept { return state_.data(); }
  /// Enqueues the state's initialisation, the first time.
  void arm(stream_state& stream);
  /// The text of the failure since the last call, if any. Uses `stream` to get ready for the next.
  std::optional<std::string> take(stream_state& stream);
  /// Prints that failure instead, if any, where no stream can be used. `subject` starts the sentence.
  void print_unreported(const char* subject) noexcept;
  /// Warns if kernels have printed more since the last call than the device can hold. Uses `stream`.
  void check_printing(stream_state& stream);
  /// Makes room for what kernels write to `stderr`, the first time.
  void provide_error_text(device_state& device);
  /// Writes that to `stderr`. Uses `stream`.
  void print_error_text(stream_state& stream);

private:
  std::mutex mutex_;
  memory_handle state_;
  memory_handle host_side_;
  memory_handle error_text_;
  bool is_armed_ = false;
};

/// The text of a `kernel_error`.
std::string describe_failure(std::string_view kernel, dim3 block, dim3 thread, std::string_view where,
                             std::string_view message);

} // namespace kernelc::detail
