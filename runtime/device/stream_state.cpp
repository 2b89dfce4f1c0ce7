#include "device/stream_state.hpp"

#include "base/hand_over.hpp"
#include "base/settings.hpp"
#include "device/capture.hpp"
#include "device/failure_channel.hpp"
#include "device/foreign_capture.hpp"
#include "device/live_streams.hpp"
#include "device/memory/memory_pool.hpp"

#include <kernelc/detail/abi.hpp>
#include <kernelc/error.hpp>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iterator>

namespace kernelc::detail {
namespace {

constinit std::atomic<std::uint64_t> last_stream_id = 0;

} // namespace

stream_state::stream_state(device_state& owner, std::unique_ptr<native_stream> native,
                           stream_options settings, bool is_wrapped)
    : device(owner), options(settings), id(++last_stream_id), native_(std::move(native)),
      is_wrapped_(is_wrapped), is_exposed_(is_wrapped) {
  // What others enqueued before the stream was wrapped is not kernelc's concern.
  note_idle_before(foreign_capture().id);
  add_stream(*this);
}

stream_state::~stream_state() {
  remove_stream(*this, close());
  if (last_fence_)
    last_fence_->forget_stream();
}

std::shared_ptr<fence> stream_state::close() noexcept {
  try {
    if (foreign_capture().state != capture_status::none) {
      // Waiting would spoil the capture.
      if (failures_)
        failures_->print_unreported("a stream ended with");
      return completed_ == enqueued_ ? nullptr : pending_work();
    }
    if (last_fence_)
      last_fence_->catch_up();
    if (is_wrapped_ && !failures_ && watched_.empty())
      return pending_work();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): without a fence, it has to wait.
  }
  abandon();
  return nullptr;
}

void stream_state::abandon() noexcept {
  capture* const suspended = std::exchange(active_capture(), nullptr);
  try {
    if (is_exposed_ || completed_ != enqueued_)
      wait();
    check_failures();
  } catch (const kernel_error& failure) {
    std::fprintf(stderr, "kernelc: a stream ended with a failure that synchronize() never reported: %s\n",
                 failure.what());
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): a faulted device tells every later call.
  }
  active_capture() = suspended;
}

native_stream& stream_state::native() const {
  if (const capture_status status = foreign_capture(); status.state != capture_status::none)
    refuse_captured_stream(status);
  return *native_;
}

native_stream& stream_state::native_even_if_captured() const {
  check_not_forked();
  return *native_;
}

capture_status stream_state::foreign_capture() const {
  check_not_forked();
  return is_exposed() ? native_->foreign_capture() : capture_status{};
}

work_sink& stream_state::sink() const {
  capture* const recording = active_capture();
  if (recording == nullptr)
    return native();
  if (&recording->device != &device)
    throw error("work on " + device.label() + " cannot be captured in a graph on " +
                recording->device.label());
  return *recording;
}

void stream_state::note_enqueued() noexcept {
  if (!is_capturing())
    note_work();
}

memory_handle stream_state::scratch(std::size_t bytes) {
  if (bytes == 0)
    return {};
  // A graph runs on any stream, so it cannot follow this one's work.
  const memory_request request{memory_use::device, bytes, is_capturing() ? 0 : id};
  return memory_handle(memory_pool::instance().allocate(device, request), this);
}

memory_handle stream_state::staging(std::size_t bytes) {
  if (bytes == 0)
    return {};
  const memory_request request{.use = memory_use::staging, .bytes = bytes, .is_always_pooled = true};
  return memory_handle(memory_pool::instance().allocate(device, request), this);
}

memory_handle stream_state::new_heap(std::size_t spare) {
  capture* const recording = active_capture();
  const std::uint64_t capacity = heap_bytes() + spare;
  memory_handle heap = recording != nullptr ? recording->heap.share() : memory_handle();
  if (!heap) {
    const memory_request request{memory_use::device, heap_control_bytes + capacity,
                                 recording != nullptr ? 0 : id, true};
    try {
      heap = memory_handle(memory_pool::instance().allocate(device, request), this);
    } catch (const out_of_memory& cause) {
      throw out_of_memory(std::string(cause.what()) +
                          "; this is the kernel's heap, whose size KERNELC_HEAP sets");
    }
    if (recording != nullptr)
      recording->heap = heap.share();
  }
  const memory_handle source = staging(sizeof capacity);
  std::memcpy(source.data(), &capacity, sizeof capacity);
  fill(heap.data(), 0, heap_control_bytes);
  copy(heap.data() + offsetof(heap_control, capacity), source.data(), sizeof capacity, direction::within);
  return heap;
}

void* stream_state::failure_address() {
  if (capture* const recording = active_capture()) {
    if (!recording->failures) {
      const auto made = std::make_shared<failure_channel>(recording->device);
      // Nothing of kernelc's runs before another library's graph, so that graph arms the channel itself.
      if (recording->captured_stream != nullptr)
        made->arm(*this);
      recording->failures = made;
    }
    return recording->failures->address();
  }
  if (void* known = failure_address_.load(std::memory_order_acquire))
    return take_over(known);
  const auto made = std::make_shared<failure_channel>(device);
  made->arm(*this);
  const std::lock_guard lock(mutex_);
  if (!failures_) {
    failures_ = made;
    failure_address_.store(hand_over(made->address()), std::memory_order_release);
  }
  return failures_->address();
}

void stream_state::provide_error_text() {
  failure_address();
  // Neither changes once it is set.
  (active_capture() != nullptr ? active_capture()->failures : failures_)->provide_error_text(device);
}

void stream_state::copy(void* destination, const void* source, std::size_t bytes, direction way) {
  if (bytes == 0)
    return;
  sink().copy(destination, source, bytes);
  note_enqueued();
  count_transfer(way, bytes);
}

void stream_state::fill(void* destination, unsigned char byte, std::size_t bytes) {
  if (bytes == 0)
    return;
  sink().fill(destination, byte, bytes);
  note_enqueued();
}

void stream_state::launch(const kernel_launch& work) {
  try {
    sink().launch(work);
  } catch (const out_of_memory&) {
    // The driver needs room for code and for the threads' stacks.
    if (memory_pool& pool = memory_pool::instance();
        pool.trim() == 0 && !pool.make_room(device, ~std::size_t{0}))
      throw;
    sink().launch(work);
  }
  note_enqueued();
  count_launches(1);
}

void stream_state::wait() {
  check_not_capturing("waiting for a stream, as a copy that is complete on return also does,");
  const std::uint64_t position = enqueued_.load(std::memory_order_acquire);
  native().wait();
  // Another thread may have got further; going back only costs a fence.
  hand_over(&completed_)->store(position, std::memory_order_release);
}

void stream_state::synchronize() {
  const stream_turn turn(*this);
  wait();
  check_failures();
}

void stream_state::check_failures() {
  std::optional<std::string> failure = native_even_if_captured().take_failure();
  std::vector<std::shared_ptr<failure_channel>> watched;
  failure_channel* own = nullptr;
  {
    const std::lock_guard lock(mutex_);
    own = failures_.get();
    // Work that another thread has enqueued meanwhile has yet to be looked at.
    watched = completed_ == enqueued_ ? std::exchange(watched_, {}) : watched_;
  }
  // Another library can replay its graph on any stream that it knows.
  if (is_exposed())
    std::ranges::move(foreign_graph_channels(device), std::back_inserter(watched));
  // A thread's own failure comes first: it may be why the others could not go on.
  const auto look_at = [&](failure_channel& channel) {
    channel.check_printing(*this);
    channel.print_error_text(*this);
    if (std::optional<std::string> text = channel.take(*this))
      failure = std::move(text);
  };
  for (const std::shared_ptr<failure_channel>& channel : watched)
    look_at(*channel);
  if (own != nullptr)
    look_at(*own);
  if (failure)
    throw kernel_error(*failure);
}

std::shared_ptr<fence> stream_state::pending_work() {
  const std::uint64_t position = enqueued_.load(std::memory_order_acquire);
  const bool is_exposed = this->is_exposed();
  if (!is_exposed && completed_.load(std::memory_order_acquire) >= position) {
    take_over(&completed_);
    return nullptr;
  }
  if (const std::uint64_t capture_id = idle_before_capture_; capture_id != 0) {
    if (foreign_capture().id == capture_id)
      return nullptr;
  }
  const std::lock_guard lock(mutex_);
  // A fence that is still postponed will follow this work too.
  if (last_fence_ && !last_fence_->catch_up())
    return last_fence_;
  if (is_exposed || !last_fence_ || last_fence_position_ < position) {
    last_fence_ = std::make_shared<fence>(device, *native_, is_exposed);
    last_fence_position_ = position;
  }
  return last_fence_;
}

void stream_state::watch(const std::shared_ptr<failure_channel>& channel) {
  const std::lock_guard lock(mutex_);
  if (channel != failures_ && std::ranges::find(watched_, channel) == watched_.end())
    watched_.push_back(channel);
}

void stream_state::watch_failures_of(stream_state& other) {
  if (&other.device != &device) // Its channels could not be reset from here.
    return;
  std::vector<std::shared_ptr<failure_channel>> channels;
  {
    const std::lock_guard lock(other.mutex_);
    channels = other.watched_;
    if (other.failures_)
      channels.push_back(other.failures_);
  }
  for (const std::shared_ptr<failure_channel>& channel : channels)
    watch(channel);
}

bool stream_state::is_in_turn() const noexcept {
  return turn_holder_.load(std::memory_order_relaxed) == std::this_thread::get_id();
}

stream_turn::stream_turn(stream_state& stream) : stream_(stream), is_outermost_(!stream.is_in_turn()) {
  check_not_forked();
  if (!is_outermost_)
    return;
  stream.turn_mutex_.lock();
  stream.turn_holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  stream.native_->expect_wait(true);
}

stream_turn::~stream_turn() {
  if (!is_outermost_)
    return;
  stream_.native_->expect_wait(false);
  stream_.turn_holder_.store({}, std::memory_order_relaxed);
  stream_.turn_mutex_.unlock();
}

} // namespace kernelc::detail
