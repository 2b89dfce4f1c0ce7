// Tells when work that was enqueued has ended, without keeping track of what each launch uses.
#pragma once

#include "device/device_state.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace kernelc::detail {

/// The end of what a stream held when this was made. May outlive the stream.
///
/// While another library captures a stream, an event recorded on it would belong to the graph. A fence is
/// then postponed: it records its event when it is first used after the capture.
class fence {
public:
  /// `may_be_captured` says whether other libraries know the stream.
  fence(device_state& device, native_stream& stream, bool may_be_captured = false);
  fence(const fence&) = delete;
  fence& operator=(const fence&) = delete;
  ~fence();

  /// Also true once the device has faulted, since nothing runs on it any more.
  bool has_passed() noexcept;
  /// False while the capture that postponed the fence goes on; `wait` then throws `error`.
  bool can_wait() noexcept;
  void wait();
  native_event& event() noexcept { return *event_; }

  bool is_postponed() const noexcept { return !is_recorded_.load(std::memory_order_acquire); }
  /// Records the event of a postponed fence, if that has become possible. Returns whether it is recorded.
  bool catch_up();
  /// Comes before a postponed fence's stream goes. From then on only waiting for the device makes it pass.
  void forget_stream() noexcept;

private:
  device_state& device_;
  std::unique_ptr<native_event> event_;
  std::atomic<bool> is_recorded_ = false;
  std::mutex postponed_mutex_;
  native_stream* postponed_on_;
};

using fence_list = std::vector<std::shared_ptr<fence>>;

} // namespace kernelc::detail
