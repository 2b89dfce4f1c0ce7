#include "device/attributes.hpp"
#include "device/capture.hpp"
#include "device/current.hpp"
#include "device/foreign_capture.hpp"
#include "device/live_streams.hpp"
#include "device/memory/memory_pool.hpp"
#include "device/stream_state.hpp"

#include <kernelc/device.hpp>
#include <kernelc/error.hpp>

namespace kernelc {

device::device(int index) : state_(&detail::device_at(index)) {}
int device::index() const noexcept { return state_->index; }
const device_properties& device::properties() const noexcept { return state_->properties(); }
void* device::native_handle() const { return state_->native().handle(); }
int device::native_device() const { return state_->native().native_device(); }
void device::bind_to_thread() const { state_->native().bind_to_thread(); }

int device::attribute(int number) const {
  const std::optional<int> value = state_->native().find_attribute(number);
  if (!value)
    throw error("device " + state_->label() + " has no attribute " + detail::describe_attribute(number));
  return *value;
}
int device::attribute(std::string_view name) const { return attribute(detail::attribute_number(name)); }

memory_info device::memory() const {
  memory_info result{.free = state_->native().free_memory(), .total = properties().total_memory};
  detail::memory_pool::instance().measure(*state_, result);
  return result;
}

void device::synchronize() const {
  detail::check_not_capturing("waiting for a device");
  const std::vector<stream> streams = detail::streams_of(*state_);
  // The driver would refuse too, but spoil the capture.
  for (const stream& item : streams) {
    if (detail::active_capture_of(detail::state_of(item)) != 0)
      throw error(
          "cannot wait for a device while another library is capturing one of its streams into a graph");
  }
  state_->native().wait();
  for (const stream& item : streams)
    item.synchronize();
  for (const auto& channel : detail::foreign_graph_channels(*state_)) {
    const stream& own = detail::default_stream_on(*state_);
    detail::state_of(own).watch(channel);
    own.synchronize();
  }
}

int device_count() { return detail::count_devices(); }
void profiler_start() { detail::state_of(current_device()).native().set_profiling(true); }
void profiler_stop() { detail::state_of(current_device()).native().set_profiling(false); }

} // namespace kernelc
