// Work on a stream that another library is capturing into a CUDA graph, as `torch.cuda.graph` does.
//
// Such work does not run now, and may run any number of times later. That is also true in a `kernelc::graph`,
// so the same rules apply through the same `capture`: nothing waits, nothing comes back to the host, and all
// memory that the work uses is kept. Here the capture also passes the work on to the stream, and lives until
// the driver says that the other library's graph is gone.
#pragma once

#include "device/stream_state.hpp"

#include <memory>
#include <vector>

namespace kernelc::detail {

class failure_channel;
struct foreign_graph;

/// Stands around one call that enqueues on `stream`. If another library is capturing that, `is_capturing()`
/// holds meanwhile. Throws `error` if a capture has made the stream unusable.
class foreign_capture_scope {
public:
  explicit foreign_capture_scope(stream_state& stream) {
    if (stream.is_exposed())
      enter(stream);
  }
  foreign_capture_scope(const foreign_capture_scope&) = delete;
  foreign_capture_scope& operator=(const foreign_capture_scope&) = delete;
  ~foreign_capture_scope() {
    if (graph_ != nullptr)
      leave();
  }

private:
  void enter(stream_state& stream);
  void leave() noexcept;

  std::shared_ptr<foreign_graph> graph_;
};

/// The id of the capture that `stream` is in, or zero. Throws `error` if a capture has made it unusable.
std::uint64_t active_capture_of(const stream_state& stream);
/// Has `waiting` follow an event that was recorded in that capture, and so become part of it.
void wait_in_capture(stream_state& waiting, native_event& marker, std::uint64_t capture_id);

/// Throws the `error` for a use of a stream that its capture does not allow.
[[noreturn]] void refuse_captured_stream(capture_status status);

/// Those through which the kernels in other libraries' graphs on `device` report.
std::vector<std::shared_ptr<failure_channel>> foreign_graph_channels(const device_state& device);
/// Lets go of what the graphs that are gone kept, and prints their failures that nothing has reported.
void release_ended_graphs() noexcept;

} // namespace kernelc::detail
