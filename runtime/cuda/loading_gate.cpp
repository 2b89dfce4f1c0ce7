#include "cuda/loading_gate.hpp"

#include "base/fork.hpp"
#include "cuda/stream.hpp"

#include <algorithm>
#include <thread>

namespace kernelc::detail::cuda {
namespace {

/// Sleeps first, since the caller will try again at once.
[[noreturn]] void postpone() {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  throw loading_postponed();
}

} // namespace

std::shared_lock<std::shared_timed_mutex> loading_gate::pass(native_stream& stream) {
  std::shared_lock passing(gate_);
  const std::lock_guard lock(streams_mutex_);
  if (std::ranges::find(streams_, &stream) == streams_.end())
    streams_.push_back(&stream);
  return passing;
}

void loading_gate::forget(native_stream& stream) noexcept {
  if (is_forked())
    return;
  const std::lock_guard lock(streams_mutex_);
  std::erase(streams_, &stream);
}

// The work may be waiting for a launch that the closed gate holds up, so the gate stays closed only so long.
// That time grows until it is enough for long kernels that follow each other without a gap.
std::unique_lock<std::shared_timed_mutex> loading_gate::close(context& owner) {
  std::unique_lock lock(loader_mutex_);
  if (await_ends(least_patience)) {
    // ThreadSanitizer does not know the locks that wait by the steady clock.
    std::unique_lock closed(gate_, std::chrono::system_clock::now() + least_patience);
    if (closed && mark_ends(owner)) {
      if (await_ends(patience_)) {
        patience_ = least_patience;
        return closed;
      }
      patience_ = std::min(2 * patience_, most_patience);
    }
  }
  lock.unlock();
  postpone();
}

/// False if a stream is being captured.
bool loading_gate::mark_ends(context& owner) {
  const std::lock_guard lock(streams_mutex_);
  for (; !streams_.empty(); streams_.pop_back()) {
    std::unique_ptr<native_event> end = make_event(owner, {.timing = false});
    if (!streams_.back()->record_unless_captured(*end))
      return false;
    ends_.push_back(std::move(end));
  }
  return true;
}

bool loading_gate::await_ends(std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (;;) {
    std::erase_if(ends_, [](const std::unique_ptr<native_event>& end) { return end->is_done(); });
    if (ends_.empty() || std::chrono::steady_clock::now() > deadline)
      return ends_.empty();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

} // namespace kernelc::detail::cuda
