// The memory of one launch's image, and the copies to and from it.
#pragma once

#include "device/stream_state.hpp"

#include "marshal/move/image.hpp"

#include <cstddef>
#include <vector>

namespace kernelc::detail {

class transport {
public:
  /// How much to leave between segments: enough for AddressSanitizer to see an overrun, where it can.
  static std::size_t gap_for(const device_state& device);

  /// Allocates, and places the image. `spare` is reused for staging that is not pinned. `reads_little`
  /// says that the kernel touches memory so few times that it may as well do so across the bus.
  /// `is_unawaited` says that it is a `launch` which returns before its kernel ends.
  transport(stream_state& stream, format::target_kind target, const object_graph& graph, image& layout,
            std::vector<std::byte>& spare, bool reads_little, bool is_unawaited);

  /// Where the staged segments lie on the host.
  std::byte* staging() const { return staging_; }

  /// Stages the image and enqueues its upload. The caller's objects have been read on return.
  void send();
  /// Waits for the kernel, and brings the staged segments that return back to `staging`.
  void receive();

  bool is_mapped() const { return method_ == method::mapped; }
  /// The image's device memory, for use after the launch.
  memory_handle share_memory() const { return memory_.share(); }

  std::size_t bytes_sent() const { return bytes_sent_; }
  /// Includes the streamed segments, which `write_back` fetches.
  std::size_t bytes_received() const;

private:
  enum class method {
    mapped,   ///< The kernel works in the staging memory itself.
    pinned,   ///< One copy each way, from pinned staging.
    inlined,  ///< The driver takes so few bytes into its queue of commands at once.
    pageable, ///< Nothing to copy; or too much to pin, so the stream stages it again in chunks.
  };

  void send_to_cpu();
  void poison_gaps(bool is_poisoned) const;
  std::byte* on_device(std::size_t offset) const { return pointer_to(layout_.range().begin + offset); }

  stream_state& stream_;
  format::target_kind target_;
  const object_graph& graph_;
  image& layout_;
  method method_ = method::pageable;
  bool is_sanitized_;
  memory_handle memory_;
  memory_handle pinned_;

  std::byte* staging_ = nullptr;
  std::size_t bytes_sent_ = 0;
};

} // namespace kernelc::detail
