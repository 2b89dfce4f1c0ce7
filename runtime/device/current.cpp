#include "device/current.hpp"

#include "base/limits.hpp"
#include "device/stream_state.hpp"

#include <pthread.h>

#include <array>
#include <utility>

namespace kernelc {
namespace {

// Has no destructor: that would run before those of the main thread's statics, which may still launch. A
// key's destructor runs after a thread's `thread_local`s, and not at all for the thread that calls `exit`.
struct thread_streams {
  stream* current;
  std::array<stream*, detail::max_devices> defaults;
};
constinit thread_local thread_streams this_thread{};

void destroy_defaults_at_thread_exit() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void*) {
      for (stream* item : std::exchange(this_thread, {}).defaults)
        delete item;
    });
    return made;
  }();
  pthread_setspecific(key, &this_thread);
}

} // namespace

stream detail::make_stream(device_state& device, stream_options options) {
  std::unique_ptr<native_stream> native = device.native().make_stream(options);
  return handle_of(*new stream_state(device, std::move(native), options, false));
}

stream& detail::default_stream_on(device_state& device) {
  stream*& known = this_thread.defaults[device.table_position];
  if (known == nullptr) {
    known = new stream(make_stream(device, {}));
    destroy_defaults_at_thread_exit();
  }
  return *known;
}

stream& current_stream() {
  detail::check_not_forked();
  if (this_thread.current == nullptr)
    this_thread.current = &detail::default_stream_on(detail::default_device());
  return *this_thread.current;
}

stream& default_stream() { return detail::default_stream_on(detail::state_of(current_device())); }

device current_device() {
  return detail::handle_of(this_thread.current != nullptr ? detail::state_of(*this_thread.current).device
                                                          : detail::default_device());
}

void set_device(device target) { this_thread.current = &detail::default_stream_on(detail::state_of(target)); }

stream_scope::stream_scope(const stream& current) noexcept
    : current_(current), previous_(std::exchange(this_thread.current, &current_)) {}

stream_scope::~stream_scope() { this_thread.current = previous_; }

device_scope::device_scope(device target) : scope_(detail::default_stream_on(detail::state_of(target))) {}

} // namespace kernelc
