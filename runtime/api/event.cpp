#include "device/capture.hpp"
#include "device/foreign_capture.hpp"
#include "device/stream_state.hpp"

#include <kernelc/error.hpp>
#include <kernelc/stream.hpp>

namespace kernelc {

class detail::event_state {
public:
  event_state(device_state& owner, event_options settings)
      : device(&owner), options(settings), native(owner.native().make_event(settings)) {}

  /// The event, for an operation that needs its recording to have been real.
  native_event& outside_graphs(const char* operation) const {
    check_not_forked();
    check_not_capturing(operation);
    if (is_captured || foreign_capture != 0)
      throw error("the event was last recorded while a graph was captured, and means nothing outside it");
    return *native;
  }

  device_state* device;
  const event_options options;
  std::unique_ptr<native_event> native;
  std::atomic<bool> is_recorded = false;
  std::atomic<bool> is_captured = false;
  std::atomic<std::uint64_t> foreign_capture = 0; ///< The id of the one that it was last recorded in, if any.
};

event::event(event_options options)
    : state_(new detail::event_state(detail::state_of(current_device()), options)) {}

event& event::operator=(event&& other) noexcept {
  event taken(std::move(other));
  std::swap(state_, taken.state_);
  return *this;
}

event::~event() {
  if (!detail::is_forked())
    delete state_;
}

detail::event_state& detail::state_of(const event& handle) {
  if (handle.state_ == nullptr)
    throw error("the event was moved from");
  return *handle.state_;
}

void event::record(const stream& on) {
  detail::event_state& self = detail::state_of(*this);
  detail::stream_state& target = detail::state_of(on);
  self.is_captured = detail::is_capturing();
  self.foreign_capture = self.is_captured ? 0 : detail::active_capture_of(target);
  if (self.is_captured)
    return;
  // CUDA ties an event to a context.
  if (self.device != &target.device) {
    self.native = target.device.native().make_event(self.options);
    self.device = &target.device;
  }
  target.native_even_if_captured().record(*self.native);
  self.is_recorded = true;
}

void event::synchronize() const { detail::state_of(*this).outside_graphs("waiting for an event").wait(); }
bool event::is_done() const {
  return detail::state_of(*this).outside_graphs("asking whether an event is done").is_done();
}
void* event::native_handle() const {
  if (const detail::event_state& self = detail::state_of(*this); self.foreign_capture != 0)
    return self.native->handle();
  return detail::state_of(*this).outside_graphs("another library's use of an event").handle();
}

void stream::wait(const event& marker) const {
  // Within a graph, all that was captured earlier has ended.
  if (detail::is_capturing() && detail::state_of(marker).is_captured)
    return;
  if (const detail::event_state& awaited = detail::state_of(marker); !detail::is_capturing()) {
    if (awaited.foreign_capture != 0)
      return detail::wait_in_capture(*state_, *awaited.native, awaited.foreign_capture);
    // A graph cannot wait for work outside it, so the host does.
    if (detail::active_capture_of(*state_) != 0)
      return marker.synchronize();
  }
  state_->native().wait_for(
      detail::state_of(marker).outside_graphs("waiting for an event recorded outside the graph"));
  state_->note_work();
}

float elapsed_ms(const event& start, const event& stop) {
  for (const event* item : {&start, &stop}) {
    if (!detail::state_of(*item).options.timing)
      throw error("elapsed_ms: an event was made without timing");
    item->synchronize();
    if (!detail::state_of(*item).is_recorded)
      throw error("elapsed_ms: an event has not been recorded");
  }
  if (detail::state_of(start).device != detail::state_of(stop).device)
    throw error("elapsed_ms: the events were recorded on different devices");
  return detail::state_of(stop).native->milliseconds_since(*detail::state_of(start).native);
}

} // namespace kernelc
