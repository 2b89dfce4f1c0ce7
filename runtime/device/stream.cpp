// The members of `kernelc::stream`, which the folders above this one use too.
#include "base/hand_over.hpp"
#include "device/capture.hpp"
#include "device/current.hpp"
#include "device/fence.hpp"
#include "device/foreign_capture.hpp"
#include "device/stream_state.hpp"

#include <kernelc/error.hpp>
#include <kernelc/stream.hpp>

namespace kernelc {
namespace {

/// Has later work on `waiting` follow what `other` holds now.
void follow(detail::stream_state& waiting, detail::stream_state& other) {
  detail::check_not_forked();
  if (detail::is_capturing() || &waiting == &other)
    return;
  if (const std::uint64_t capture_id = detail::active_capture_of(other)) {
    const std::unique_ptr<detail::native_event> marker = other.device.native().make_event({.timing = false});
    other.native_even_if_captured().record(*marker);
    return detail::wait_in_capture(waiting, *marker, capture_id);
  }
  const std::shared_ptr<detail::fence> pending = other.pending_work();
  if (!pending)
    return;
  // A graph cannot wait for work outside it, so the host does.
  if (detail::active_capture_of(waiting) != 0 || pending->is_postponed())
    return pending->wait();
  waiting.native().wait_for(pending->event());
  waiting.note_work();
}

} // namespace

stream::stream(stream_options options)
    : stream(detail::make_stream(detail::state_of(current_device()), options)) {}

stream detail::handle_of(stream_state& state) noexcept { return stream(state); }

stream::stream(detail::stream_state& state) noexcept : state_(&state) {
  state.shares.fetch_add(1, std::memory_order_relaxed);
}

stream& stream::operator=(const stream& other) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
  stream copy(other);
  std::swap(state_, copy.state_);
  return *this;
}

stream::~stream() {
  if (!detail::is_forked() && hand_over(state_)->shares.fetch_sub(1, std::memory_order_acq_rel) == 1)
    delete take_over(state_);
}

stream stream::wrap(void* native_handle) {
  detail::device_state& owner = detail::state_of(current_device());
  stream_options options;
  std::unique_ptr<detail::native_stream> native = owner.native().wrap_stream(native_handle, options);
  return stream(*new detail::stream_state(owner, std::move(native), options, true));
}

void stream::synchronize() const { state_->synchronize(); }

bool stream::is_done() const {
  detail::check_not_capturing("asking whether a stream is done");
  return state_->native().is_done();
}

stream stream::fork() const {
  stream result = detail::make_stream(state_->device, state_->options);
  follow(*result.state_, *state_);
  return result;
}

void stream::join(const stream& other) const {
  follow(*state_, *other.state_);
  state_->watch_failures_of(*other.state_);
}

int stream::priority() const noexcept { return state_->options.priority; }
bool stream::is_blocking() const noexcept { return state_->options.blocking; }
device stream::device() const noexcept { return detail::handle_of(state_->device); }

void* stream::native_handle() const {
  detail::check_not_capturing("another library's work on a native stream");
  void* handle = state_->native_even_if_captured().handle();
  if (!state_->device.is_cpu)
    state_->expose();
  return handle;
}

} // namespace kernelc
