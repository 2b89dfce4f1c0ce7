#include "device/stacks.hpp"

#include "base/settings.hpp"
#include "device/device_table.hpp"
#include "device/live_streams.hpp"
#include "device/stream_state.hpp"

#include <kernelc/detail/abi.hpp>

#include <algorithm>

namespace kernelc::detail {
namespace {

constexpr std::size_t default_levels = 64;
constexpr std::size_t smallest_default = std::size_t{8} << 10;
constexpr std::size_t largest_default = std::size_t{64} << 10;
/// The checks in kernels measure the stack in signed 32-bit numbers.
constexpr std::size_t largest_stack = std::size_t{1} << 30;

std::size_t for_cpu(std::size_t bytes) { return std::min(bytes * cpu_stack_factor, largest_stack); }

} // namespace

std::uint32_t stack_bytes_for(const format::needs& needs, const device_properties& device) {
  const bool is_cpu = device.kind == device_kind::cpu;
  std::size_t wanted = std::min(default_levels * needs.stack_level_bytes, largest_default);
  if (!is_cpu) {
    // The driver reserves a stack for each thread that the GPU can hold, however few the launch has.
    const auto threads = static_cast<std::size_t>(device.multiprocessors) *
                         static_cast<std::size_t>(device.max_threads_per_multiprocessor);
    wanted = std::min(wanted, device.total_memory / 4 / threads);
  }
  const std::size_t bytes = stack_bytes().value_or(std::max(wanted, smallest_default));
  return static_cast<std::uint32_t>(is_cpu ? for_cpu(bytes) : std::min(bytes, largest_stack));
}

std::size_t largest_cpu_stack() { return for_cpu(stack_bytes().value_or(largest_default)); }

std::size_t trim_stacks() {
  std::size_t freed = 0;
  for (device_state* device : device_table::all_found()) {
    const auto is_captured = [](const stream& item) {
      return state_of(item).foreign_capture().state != capture_status::none;
    };
    // Resizing stacks waits for the device, which would spoil a capture.
    if (device->native().has_stacks() && std::ranges::none_of(streams_of(*device), is_captured))
      freed += device->native().trim_stacks();
  }
  return freed;
}

} // namespace kernelc::detail
