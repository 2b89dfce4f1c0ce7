// A program built with ThreadSanitizer links this runtime as it is. The sanitizer then sees the runtime's
// locks and allocations but not its atomics, so wherever an object passes between threads without a lock, it
// is told.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace kernelc::detail {

/// Goes before the atomic store that lets other threads have `object`.
template <class T>
T* hand_over(T* object) noexcept {
  if (__tsan_release != nullptr)
    __tsan_release(const_cast<void*>(static_cast<const void*>(object)));
  return object;
}

/// Goes after the atomic load that found `object`.
template <class T>
T* take_over(T* object) noexcept {
  if (__tsan_acquire != nullptr)
    __tsan_acquire(const_cast<void*>(static_cast<const void*>(object)));
  return object;
}

/// What the lambda `make` returns a pointer to. It is made on first use and never destroyed, so it works
/// before and after `main`. A `make` that throws is tried again.
template <class Make>
auto& immortal(Make make) {
  static auto* const only = hand_over(make());
  return *take_over(only);
}

} // namespace kernelc::detail
