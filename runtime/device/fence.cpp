#include "device/fence.hpp"

#include "base/hand_over.hpp"
#include "base/limits.hpp"

#include <kernelc/error.hpp>

#include <array>
#include <mutex>

namespace kernelc::detail {
namespace {

struct spare_events {
  std::mutex mutex;
  std::vector<std::unique_ptr<native_event>> events;
};

spare_events& spares_of(const device_state& device) {
  return immortal([] { return new std::array<spare_events, max_devices>; })[device.table_position];
}

} // namespace

fence::fence(device_state& device, native_stream& stream, bool may_be_captured)
    : device_(device), postponed_on_(&stream) {
  spare_events& spares = spares_of(device);
  if (const std::lock_guard lock(spares.mutex); !spares.events.empty()) {
    event_ = std::move(spares.events.back());
    spares.events.pop_back();
  }
  if (!event_)
    event_ = device.native().make_event({.timing = false});
  if (may_be_captured) {
    catch_up();
  } else {
    stream.record(*event_);
    is_recorded_.store(true, std::memory_order_release);
  }
}

fence::~fence() {
  spare_events& spares = spares_of(device_);
  const std::lock_guard lock(spares.mutex);
  try {
    spares.events.push_back(std::move(event_));
  } catch (const std::bad_alloc&) {
    event_.reset();
  }
}

bool fence::has_passed() noexcept {
  try {
    return catch_up() && event_->is_done();
  } catch (const std::exception&) {
    return true;
  }
}

bool fence::can_wait() noexcept {
  has_passed(); // Catches up.
  const std::lock_guard lock(postponed_mutex_);
  return !is_postponed() || postponed_on_ == nullptr;
}

void fence::wait() {
  if (!catch_up() && !can_wait())
    throw error("cannot wait for the earlier work of a stream while another library is capturing it");
  if (!is_postponed())
    return event_->wait();
  device_.native().wait();
  // The event is new, or has an earlier recording, so it counts as reached.
  is_recorded_.store(true, std::memory_order_release);
}

bool fence::catch_up() {
  if (!is_postponed())
    return true;
  const std::lock_guard lock(postponed_mutex_);
  if (is_postponed() && postponed_on_ != nullptr && postponed_on_->record_unless_captured(*event_))
    is_recorded_.store(true, std::memory_order_release);
  return !is_postponed();
}

void fence::forget_stream() noexcept {
  const std::lock_guard lock(postponed_mutex_);
  postponed_on_ = nullptr;
}

} // namespace kernelc::detail
