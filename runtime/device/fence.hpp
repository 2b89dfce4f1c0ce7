// Tells when work that was enqueued has ended, without keeping track of what each launch uses.
#pragma once

#include "device/device_state.hpp"

#include <memory>
#include <vector>

namespace kernelc::detail {

class stream_state;

/// The end of what a stream held when this was made. May outlive the stream.
class fence {
public:
  fence(device_state& device, native_stream& stream);
  fence(const fence&) = delete;
  fence& operator=(const fence&) = delete;
  ~fence();

  /// Also true once the device has faulted, since nothing runs on it any more.
  bool has_passed() noexcept;
  void wait() { event_->wait(); }
  native_event& event() noexcept { return *event_; }

private:
  device_state& device_;
  std::unique_ptr<native_event> event_;
};

using fence_list = std::vector<std::shared_ptr<fence>>;

/// Fences behind all work, on every stream, that is not known to have ended.
fence_list all_pending_work();
/// Waits for that work, or until the device is found to have faulted.
void wait_for_all_work() noexcept;
/// The streams on `device` that have an owner, each with a share taken for the caller.
std::vector<stream> streams_of(const device_state& device);

void add_stream(stream_state& added);
/// `unfinished`, if any, stands for the stream's work from now on.
void remove_stream(stream_state& removed, std::shared_ptr<fence> unfinished) noexcept;

} // namespace kernelc::detail
