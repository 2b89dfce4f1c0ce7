// Tells when work that was enqueued has ended, without keeping track of what each launch uses.
#pragma once

#include "device/device_state.hpp"

#include <memory>
#include <vector>

namespace kernelc::detail {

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

} // namespace kernelc::detail
