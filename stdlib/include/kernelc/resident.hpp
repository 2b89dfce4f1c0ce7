// Any object, kept on the device between launches.
#pragma once

#include <kernelc/detail/abi.hpp>
#include <kernelc/marshal.hpp>

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace kernelc {
namespace detail {

class resident_state;

/// The compiler and the runtime know that a resident is these two.
struct resident_handle {
  void* root = nullptr;
  resident_state* state = nullptr;
};

resident_handle make_resident(const void* value, const void* anchor);
/// Makes a host copy in the uninitialised `destination`, and returns that.
void* copy_resident(void* destination, resident_state* state);
/// Says that host code has the root's address, and may store it anywhere. Does nothing in device code.
void expose_resident(resident_state* state) noexcept;
void free_resident(resident_state* state) noexcept;

/// For a launch, which keeps track of the address itself.
struct resident_access {
  template <class Resident>
  static auto root_of(Resident& object) noexcept -> decltype(object.operator->()) {
    return object.root_;
  }
};

} // namespace detail

/// A deep copy of an object in device memory. A kernel takes it for a `T&` or `const T&` parameter.
template <class T>
class resident {
  static_assert(std::is_object_v<T> && !std::is_const_v<T> && !std::is_array_v<T>,
                "a resident holds a non-const object; for an array, use std::array or kernelc::buffer");

public:
  explicit resident(const T& value)
      : resident(detail::make_resident(__builtin_addressof(value), detail::type_anchor<T>()), nullptr) {}
  resident(resident&& other) noexcept
      : root_(std::exchange(other.root_, nullptr)), state_(std::exchange(other.state_, nullptr)) {}
  resident& operator=(resident&& other) noexcept {
    resident taken(std::move(other));
    std::swap(root_, taken.root_);
    std::swap(state_, taken.state_);
    return *this;
  }
  ~resident() { detail::free_resident(state_); }

  // For device code. Host code may only take addresses.
  T& operator*() noexcept { return *exposed_root(); }
  const T& operator*() const noexcept { return *exposed_root(); }
  T* operator->() noexcept { return exposed_root(); }
  const T* operator->() const noexcept { return exposed_root(); }

  /// A host copy of the object as it is after the current stream's work.
  T get() const {
    if constexpr (std::is_trivially_destructible_v<T> && std::is_move_constructible_v<T> &&
                  sizeof(T) <= largest_register_result) {
      alignas(T) std::byte bytes[sizeof(T)];
      return std::move(*static_cast<T*>(detail::copy_resident(bytes, state_)));
    } else {
      return copy_in_place();
    }
  }

private:
  friend detail::resident_access;

  T* exposed_root() const noexcept {
    if (!__kernelc_on_gpu())
      detail::expose_resident(state_);
    return root_;
  }

  static constexpr std::size_t largest_register_result = 64;

  resident(detail::resident_handle handle, std::nullptr_t) noexcept
      : root_(static_cast<T*>(handle.root)), state_(handle.state) {}

// The copy must be made where it will stay, since its parts may point at it and it may not be movable. C++
// cannot name a result's storage, but the x86-64 ABI passes it as a hidden first argument.
#ifdef __clang__
  [[clang::no_sanitize("function")]]
#endif
  T copy_in_place() const {
    using with_hidden_argument = T (*)(detail::resident_state*);
    void (*volatile copy)() = reinterpret_cast<void (*)()>(&detail::copy_resident);
    return reinterpret_cast<with_hidden_argument>(copy)(state_);
  }

  T* root_;
  detail::resident_state* state_;
};

} // namespace kernelc
