// Atomic updates of ordinary variables, in device code and on the host. Each is relaxed, and returns the old
// value.
#pragma once

#include <kernelc/detail/abi.hpp>

#include <type_traits>

namespace kernelc {

struct half;
struct bfloat16;

/// The threads among which an update is atomic.
enum class atomic_scope {
  block = detail::fence_scope_block,
  device = detail::fence_scope_device,
  system = detail::fence_scope_system, ///< Also those of the host and of other devices, in pinned memory.
};

namespace detail {

/// The value held by an atomic's target. As a parameter's type it is not deduced, so arguments convert.
template <class T>
using value_of = std::remove_volatile_t<T>;

template <class T>
concept atomic_integer = std::is_integral_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept atomic_float16 = std::is_same_v<value_of<T>, half> || std::is_same_v<value_of<T>, bfloat16>;

template <class T>
concept atomic_number = atomic_integer<T> || atomic_float16<T> || std::is_same_v<value_of<T>, float> ||
                        std::is_same_v<value_of<T>, double>;

/// The address of `x`. The compiler gives that scope to the atomic operations on it.
template <class T>
[[gnu::always_inline]] inline T* in_scope(T& x, atomic_scope scope) {
  if (scope == atomic_scope::device)
    return &x;
  return static_cast<T*>(__kernelc_in_scope(const_cast<value_of<T>*>(&x), static_cast<int>(scope)));
}

template <class T>
[[gnu::always_inline]] inline value_of<T> load_relaxed(T& x) {
  value_of<T> value;
  __atomic_load(&x, &value, __ATOMIC_RELAXED);
  return value;
}

/// For the operations that the compiler has no builtin for.
template <class T, class Update>
[[gnu::always_inline]] inline value_of<T> update_relaxed(T& x, Update update) {
  value_of<T> old = load_relaxed(x);
  value_of<T> next = update(old);
  while (!__atomic_compare_exchange(&x, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    next = update(old);
  return old;
}

template <class T>
[[gnu::always_inline]] inline bool is_nan(T value) {
  return value != value; // NOLINT(misc-redundant-expression)
}

#if __clang_major__ >= 17
inline constexpr bool has_atomic_builtins = true;

template <class T>
using builtin_float16 = std::conditional_t<std::is_same_v<value_of<T>, half>, _Float16, __bf16>;
#else
inline constexpr bool has_atomic_builtins = false;

template <class T>
using builtin_float16 = T;
#endif

} // namespace detail

template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_add(T& x, detail::value_of<T> value,
                                                             atomic_scope scope = atomic_scope::device) {
  T* const address = detail::in_scope(x, scope);
  if constexpr (!detail::has_atomic_builtins && !std::is_integral_v<T>) {
    return detail::update_relaxed(*address, [value](auto old) { return old + value; });
  } else if constexpr (detail::atomic_float16<T>) {
    // On x86, Clang's own loop compares a value that has been through a `float`. That changes a NaN's bits,
    // and so the loop would never end.
    if (!__kernelc_on_gpu())
      return detail::update_relaxed(*address, [value](auto old) { return old + value; });
    using builtin = detail::builtin_float16<T>;
    auto* const sum = reinterpret_cast<builtin*>(const_cast<detail::value_of<T>*>(address));
    return __builtin_bit_cast(detail::value_of<T>,
                              __atomic_fetch_add(sum, __builtin_bit_cast(builtin, value), __ATOMIC_RELAXED));
  } else {
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
  }
}

/// Like `std::fmin`, it prefers a number to a NaN.
template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_min(T& x, detail::value_of<T> value,
                                                             atomic_scope scope = atomic_scope::device) {
  T* const address = detail::in_scope(x, scope);
  // No GPU has this instruction for floats, and most calls would contend only to change nothing.
  if constexpr (!std::is_integral_v<T>)
    if (const auto old = detail::load_relaxed(*address); old <= value)
      return old;
  if constexpr (detail::has_atomic_builtins && !detail::atomic_float16<T>)
    return __atomic_fetch_min(address, value, __ATOMIC_RELAXED);
  else
    return detail::update_relaxed(
        *address, [value](auto old) { return value < old || detail::is_nan(old) ? value : old; });
}

/// Like `std::fmax`, it prefers a number to a NaN.
template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_max(T& x, detail::value_of<T> value,
                                                             atomic_scope scope = atomic_scope::device) {
  T* const address = detail::in_scope(x, scope);
  if constexpr (!std::is_integral_v<T>)
    if (const auto old = detail::load_relaxed(*address); old >= value)
      return old;
  if constexpr (detail::has_atomic_builtins && !detail::atomic_float16<T>)
    return __atomic_fetch_max(address, value, __ATOMIC_RELAXED);
  else
    return detail::update_relaxed(
        *address, [value](auto old) { return value > old || detail::is_nan(old) ? value : old; });
}

template <detail::atomic_integer T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_and(T& x, detail::value_of<T> value,
                                                             atomic_scope scope = atomic_scope::device) {
  return __atomic_fetch_and(detail::in_scope(x, scope), value, __ATOMIC_RELAXED);
}

template <detail::atomic_integer T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_or(T& x, detail::value_of<T> value,
                                                            atomic_scope scope = atomic_scope::device) {
  return __atomic_fetch_or(detail::in_scope(x, scope), value, __ATOMIC_RELAXED);
}

template <detail::atomic_integer T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_xor(T& x, detail::value_of<T> value,
                                                             atomic_scope scope = atomic_scope::device) {
  return __atomic_fetch_xor(detail::in_scope(x, scope), value, __ATOMIC_RELAXED);
}

template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_exchange(T& x, detail::value_of<T> value,
                                                                  atomic_scope scope = atomic_scope::device) {
  detail::value_of<T> old;
  __atomic_exchange(detail::in_scope(x, scope), &value, &old, __ATOMIC_RELAXED);
  return old;
}

/// Stores `value` if `x` has the bits of `expected`.
template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_cas(T& x, detail::value_of<T> expected,
                                                             detail::value_of<T> value,
                                                             atomic_scope scope = atomic_scope::device) {
  __atomic_compare_exchange(detail::in_scope(x, scope), &expected, &value, false, __ATOMIC_RELAXED,
                            __ATOMIC_RELAXED);
  return expected;
}

} // namespace kernelc
