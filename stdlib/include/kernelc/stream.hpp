// Streams order work on a device; events mark points in them.
#pragma once

#include <kernelc/detail/standard_library.hpp>

namespace kernelc {

class device;
class event;
class stream;

namespace detail {
class event_state;
class stream_state;
stream_state& state_of(const stream& handle) noexcept;
/// Throws `error` if the event was moved from.
event_state& state_of(const event& handle);
/// Takes a share in `state`.
stream handle_of(stream_state& state) noexcept;
} // namespace detail

struct stream_options {
  /// Work of a higher priority is scheduled first. Clamped to what the device has; 0 is the lowest.
  int priority = 0;
  /// Whether the stream is ordered with CUDA's null stream, which other libraries use by default.
  bool blocking = true;
};

/// A queue of work on one device. Copies refer to the same queue, and the last one waits for its work.
class stream {
public:
  stream() : stream(stream_options{}) {}
  explicit stream(stream_options options);
  stream(const stream& other) noexcept : stream(*other.state_) {}
  stream& operator=(const stream& other) noexcept;
  ~stream();

  /// Refers to a `CUstream` or `cudaStream_t` of the current device, which must outlive the result. CUDA
  /// only.
  static stream wrap(void* native_handle);

  /// Waits for all enqueued work. Throws `kernel_error` if some of it failed.
  void synchronize() const;
  /// Whether all enqueued work has ended.
  bool is_done() const;
  /// Later work waits for what `marker` last recorded. The host does not.
  void wait(const event& marker) const;
  /// A new stream whose work follows what this one holds now.
  stream fork() const;
  /// Later work waits for what `other` holds now, whose failures then surface here too, if it is on this
  /// device.
  void join(const stream& other) const;

  int priority() const noexcept;
  bool is_blocking() const noexcept;
  kernelc::device device() const noexcept;
  /// The `CUstream`, which is also a `cudaStream_t`; null on the CPU device.
  void* native_handle() const;

  friend bool operator==(const stream&, const stream&) = default;

private:
  friend detail::stream_state& detail::state_of(const stream&) noexcept;
  friend stream detail::handle_of(detail::stream_state&) noexcept;
  explicit stream(detail::stream_state& state) noexcept;

  detail::stream_state* state_;
};

inline detail::stream_state& detail::state_of(const stream& handle) noexcept { return *handle.state_; }

/// This thread's own stream on the current device.
stream& default_stream();
/// The stream of the innermost `stream_scope`, or else `default_stream()`.
stream& current_stream();

/// Makes a stream, and so its device, current on this thread.
class stream_scope {
public:
  explicit stream_scope(const stream& current) noexcept;
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;
  ~stream_scope();

private:
  stream current_;
  stream* previous_;
};

struct event_options {
  bool timing = true;    ///< Whether `elapsed_ms` accepts it. Events without timing are cheaper.
  bool blocking = false; ///< Whether `synchronize` sleeps instead of spinning.
};

/// A point in a stream's work. One that was never recorded counts as reached.
class event {
public:
  event() : event(event_options{}) {}
  explicit event(event_options options);
  event(event&& other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  event& operator=(event&& other) noexcept;
  ~event();

  void record(const stream& on = current_stream());
  void synchronize() const;
  bool is_done() const;
  /// The `CUevent`, which is also a `cudaEvent_t`; null on the CPU device.
  void* native_handle() const;

private:
  friend detail::event_state& detail::state_of(const event&);

  detail::event_state* state_;
};

/// The time between two recorded events. Waits for both.
float elapsed_ms(const event& start, const event& stop);

} // namespace kernelc
