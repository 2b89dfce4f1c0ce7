#include "cuda/stream_capture.hpp"

namespace kernelc::detail::cuda {

capture_status capture_status_of(handle stream) {
  int state = capture_none;
  std::uint64_t id = 0;
  const result code = driver.cuStreamGetCaptureInfo.unchecked(stream, &state, &id, nullptr, nullptr, nullptr);
  if (code == error_capture_implicit)
    return {capture_status::blocked};
  if (code != success)
    throw_failure(driver.cuStreamGetCaptureInfo.name, code);
  if (state == capture_none)
    return {};
  if (state != capture_active)
    return {capture_status::invalidated};
  return {capture_status::active, id + 1};
}

bool record_outside_capture(handle event, handle stream) {
  if (capture_status_of(stream).state != capture_status::none)
    return false;
  driver.cuEventRecord(event, stream);
  // An event that a capture has taken does no harm, as long as nothing asks about it.
  return capture_status_of(stream).state == capture_status::none;
}

void set_when_graph_is_gone(handle stream, std::atomic<bool>& flag) {
  int state = capture_none;
  handle graph = nullptr;
  driver.cuStreamGetCaptureInfo(stream, &state, nullptr, &graph, nullptr, nullptr);
  // The driver calls this on a thread of its own, where no call of the driver is allowed.
  const auto set_flag = [](void* address) { static_cast<std::atomic<bool>*>(address)->store(true); };
  handle object = nullptr;
  driver.cuUserObjectCreate(&object, &flag, set_flag, 1, user_object_no_destructor_sync);
  // If this fails the object is never destroyed, so the flag is never touched.
  driver.cuGraphRetainUserObject(graph, object, 1, user_object_move);
}

} // namespace kernelc::detail::cuda
