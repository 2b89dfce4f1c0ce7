// A stream as the rest of the runtime uses it: `state_of(current_stream())`.
//
// A launch goes: validate; take a `stream_turn` if it will wait; write `failure_address()` and `new_heap()`
// into the argument block where the kernel has offsets for them; copy up; `launch`; copy down; `synchronize`.
#pragma once

#include "device/backend.hpp"
#include "device/device_state.hpp"
#include "device/memory/allocation.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace kernelc::detail {

class failure_channel;
class fence;

enum class direction { to_device, from_device, within };

/// Pinning a megabyte takes as long as copying twenty. So data that moves once, rather than at each launch,
/// is staged in one small buffer, which costs a large copy about a third of its speed.
enum class copy_rate { often, seldom };

class stream_state {
public:
  stream_state(device_state& owner, std::unique_ptr<native_stream> native, stream_options settings,
               bool is_wrapped);
  stream_state(const stream_state&) = delete;
  stream_state& operator=(const stream_state&) = delete;
  ~stream_state();

  device_state& device;
  const stream_options options;

  /// Device memory for this stream's work alone, which makes it reusable here as soon as it is dropped.
  memory_handle scratch(std::size_t bytes);
  /// Pinned memory for this stream's copies. It may be dropped while they are enqueued.
  memory_handle staging(std::size_t bytes);
  /// Scratch memory that starts with a `heap_control`, whose reset is enqueued. Serves one launch,
  /// unless it is given `spare` bytes beyond KERNELC_HEAP.
  memory_handle new_heap(std::size_t spare = 0);
  /// The device address of the `failure_state` that `synchronize` looks at.
  void* failure_address();
  /// Gives that state room for what kernels write to `stderr`.
  void provide_error_text();

  /// Enqueues a copy whose host side, if any, is pinned. Counts it in `stats()`.
  void copy(void* destination, const void* source, std::size_t bytes, direction way);
  /// Enqueues a copy from any host memory, which has been read on return; large ones are staged in chunks by
  /// several threads. Counts as one transfer.
  void upload(void* destination, const void* source, std::size_t bytes, copy_rate rate = copy_rate::often);
  /// Copies to any host memory after the enqueued work, and waits. Does not look for failures: `synchronize`
  /// first if the destination must stay untouched by a failed kernel. Counts as one transfer.
  void download(void* destination, const void* source, std::size_t bytes, copy_rate rate = copy_rate::often);
  void fill(void* destination, unsigned char byte, std::size_t bytes);
  /// Allocates nothing once the kernel is loaded. Counts it in `stats()`.
  void launch(const kernel_launch& work);

  /// Waits for the enqueued work.
  void wait();
  /// Waits, and throws `kernel_error` if a kernel has failed since the last time.
  void synchronize();

  /// For what enqueues by itself, and then calls `note_work`. Throws `error` if another library is capturing
  /// the stream.
  native_stream& native() const;
  native_stream& native_even_if_captured() const;
  capture_status foreign_capture() const;
  /// Says that the stream held no work when it became part of this capture.
  void note_idle_before(std::uint64_t capture_id) noexcept { idle_before_capture_ = capture_id; }
  void note_work() noexcept { enqueued_.fetch_add(1, std::memory_order_release); }
  /// Others may enqueue through the native handle from now on, so the stream never counts as idle.
  void expose() noexcept { is_exposed_.store(true, std::memory_order_relaxed); }
  bool is_exposed() const noexcept { return is_exposed_.load(std::memory_order_relaxed); }
  /// Says that nobody expects a later `launch` to wait for the work that has been enqueued so far.
  void note_unawaited() noexcept { unawaited_.store(enqueued_.load(), std::memory_order_relaxed); }
  /// Whether some work may be unfinished for which a `launch` has to wait.
  bool has_awaited_work() const noexcept {
    const std::uint64_t position = enqueued_.load();
    return is_exposed_.load() || (completed_.load() < position && unawaited_.load() != position);
  }
  /// Marks the end of the work enqueued so far; null if that is known to have ended.
  std::shared_ptr<fence> pending_work();
  /// Has `synchronize` look at these too, until it has done so once.
  void watch(const std::shared_ptr<failure_channel>& channel);
  void watch_failures_of(stream_state& other);
  /// Waits, and prints a failure that nobody is left to catch.
  void abandon() noexcept;
  /// Throws `kernel_error` if a kernel has failed since the last time. The work must have ended.
  void check_failures();

  const std::uint64_t id; ///< Never reused.
  std::atomic<std::size_t> shares = 0;

private:
  friend class stream_turn;

  /// The graph being captured, or else the native stream.
  work_sink& sink() const;
  /// `note_work`, unless it went into a graph.
  void note_enqueued() noexcept;
  bool is_in_turn() const noexcept;
  /// Ends the stream's use of its handle, and returns a fence behind the work that it does not wait for.
  std::shared_ptr<fence> close() noexcept;

  std::unique_ptr<native_stream> native_;
  const bool is_wrapped_;
  std::atomic<bool> is_exposed_;
  std::atomic<std::uint64_t> enqueued_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;
  std::atomic<std::uint64_t> idle_before_capture_ = 0;
  std::atomic<std::uint64_t> unawaited_ = 0;

  std::mutex turn_mutex_;
  std::atomic<std::thread::id> turn_holder_;

  std::mutex mutex_; ///< Guards what follows, and is never held while waiting.
  std::atomic<void*> failure_address_ = nullptr;
  std::shared_ptr<failure_channel> failures_;
  std::vector<std::shared_ptr<failure_channel>> watched_;
  std::shared_ptr<fence> last_fence_;
  std::uint64_t last_fence_position_ = 0;
};

/// Held by a thread from before it enqueues work until it has waited for it. Threads that share a stream then
/// each see their own failures, and the CPU device runs the work on the calling thread. May be nested.
class stream_turn {
public:
  explicit stream_turn(stream_state& stream);
  stream_turn(const stream_turn&) = delete;
  stream_turn& operator=(const stream_turn&) = delete;
  ~stream_turn();

private:
  stream_state& stream_;
  bool is_outermost_;
};

/// Whether this thread is capturing a graph. What it enqueues is then recorded instead, the memory that this
/// refers to is kept, and whatever would wait throws `error`.
bool is_capturing() noexcept;

/// For data that kernels read or write straight in pinned memory, which no copy counts.
void count_transfer(direction way, std::size_t bytes) noexcept;
void count_launches(std::size_t launches) noexcept;

} // namespace kernelc::detail
