#include "device/fence.hpp"

#include "base/hand_over.hpp"
#include "base/limits.hpp"

#include <array>
#include <mutex>

namespace kernelc::detail {
namespace {

struct spare_events {
  std::mutex mutex;
  std::vector<std::unique_ptr<native_event>> events;
};

spare_events& spares_of(const device_state& device) {
  return immortal([] { return new std::array<spare_events, max_devices>; })[device.slot];
}

} // namespace

fence::fence(device_state& device, native_stream& stream) : device_(device) {
  spare_events& spares = spares_of(device);
  if (const std::lock_guard lock(spares.mutex); !spares.events.empty()) {
    event_ = std::move(spares.events.back());
    spares.events.pop_back();
  }
  if (!event_)
    event_ = device.native().make_event({.timing = false});
  stream.record(*event_);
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
    return event_->is_done();
  } catch (const std::exception&) {
    return true;
  }
}

} // namespace kernelc::detail
