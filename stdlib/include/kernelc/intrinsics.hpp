// What a kernel asks of its device: indices, barriers, warp operations, atomics and dynamic shared memory.
// The atomics and fences also work on the host; the rest throws `error` there.
#pragma once

#include <kernelc/config.hpp>
#include <kernelc/detail/abi.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

// A lane that only receives may pass an uninitialised value, and padding is uninitialised too. Unmarked,
// either lets the optimiser conclude that the call is never reached.
#ifdef __clang__
#define KERNELC_DETAIL_MAYBE_UNDEF __attribute__((maybe_undef))
#else
#define KERNELC_DETAIL_MAYBE_UNDEF
#endif

namespace kernelc {

inline constexpr int warp_size = 32;

/// The default mask of warp operations. Lanes that have exited, or that the block does not have, are ignored.
inline constexpr unsigned all_lanes = ~0U;

namespace detail {

template <int First>
[[gnu::always_inline]] inline dim3 read_axes() {
  return dim3{__kernelc_special(First), __kernelc_special(First + 1), __kernelc_special(First + 2)};
}

template <int Mode>
[[gnu::always_inline]] inline unsigned shuffle_word(KERNELC_DETAIL_MAYBE_UNDEF unsigned word, unsigned lane,
                                                    unsigned mask) {
  return __kernelc_shuffle(Mode, mask, word, lane);
}

template <int Mode, class T>
[[gnu::always_inline]] inline void shuffle_in_place(T& value, unsigned lane, unsigned mask) {
  static_assert(std::is_trivially_copyable_v<T>, "kernelc: a shuffled value must be trivially copyable");
  unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)] = {};
  void* bytes = __builtin_addressof(value);
  __builtin_memcpy(words, bytes, sizeof(T));
  if constexpr (sizeof(T) <= sizeof(unsigned)) {
    words[0] = shuffle_word<Mode>(words[0], lane, mask);
  } else {
    for (unsigned& word : words)
      word = shuffle_word<Mode>(word, lane, mask);
  }
  __builtin_memcpy(bytes, words, sizeof(T));
}

template <class T>
concept atomic_integer = std::is_integral_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept atomic_number = atomic_integer<T> || std::is_same_v<std::remove_volatile_t<T>, float> ||
                        std::is_same_v<std::remove_volatile_t<T>, double>;

/// The value held by an atomic's target. As a parameter's type it is not deduced, so arguments convert.
template <class T>
using value_of = std::remove_volatile_t<T>;

template <class T>
[[gnu::always_inline]] inline value_of<T> load_relaxed(T& x) {
  value_of<T> value;
  __atomic_load(&x, &value, __ATOMIC_RELAXED);
  return value;
}

#ifndef __clang__
/// For the operations that g++ has no builtin for.
template <class T, class Update>
value_of<T> update_relaxed(T& x, Update update) {
  value_of<T> old = load_relaxed(x);
  value_of<T> next = update(old);
  while (!__atomic_compare_exchange(&x, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    next = update(old);
  return old;
}
#endif

} // namespace detail

[[gnu::always_inline]] inline dim3 thread_idx() { return detail::read_axes<detail::special_thread>(); }
[[gnu::always_inline]] inline dim3 block_idx() { return detail::read_axes<detail::special_block>(); }
[[gnu::always_inline]] inline dim3 block_dim() { return detail::read_axes<detail::special_block_dim>(); }
[[gnu::always_inline]] inline dim3 grid_dim() { return detail::read_axes<detail::special_grid_dim>(); }

/// This thread's index in the grid, along x.
[[gnu::always_inline]] inline std::size_t global_id() { return __kernelc_global_id(); }

/// The number of threads in the grid, along x.
[[gnu::always_inline]] inline std::size_t global_size() {
  return std::size_t{__kernelc_special(detail::special_grid_dim)} *
         __kernelc_special(detail::special_block_dim);
}

namespace detail {

/// This thread's index in its block, x fastest. Each run of 32 is a warp.
[[gnu::always_inline]] inline unsigned thread_rank() {
  const dim3 thread = thread_idx();
  const dim3 block = block_dim();
  return thread.x + block.x * (thread.y + block.y * thread.z);
}

} // namespace detail

[[gnu::always_inline]] inline unsigned lane_id() { return detail::thread_rank() % warp_size; }

[[gnu::always_inline]] inline void sync_threads() { __kernelc_sync_threads(); }
[[gnu::always_inline]] inline void sync_warp(unsigned mask = all_lanes) { __kernelc_sync_warp(mask); }

/// False on the CPU device and on the host. In device code it is a constant, so the other branch is dropped.
[[gnu::always_inline]] inline bool on_gpu() { return __kernelc_on_gpu(); }

/// The target that this code was compiled for, such as 80 for `sm_80`; 0 wherever `on_gpu()` is false. It too
/// is a constant in device code.
[[gnu::always_inline]] inline unsigned gpu_architecture() { return __kernelc_architecture(); }

// Threads of the same block, of the same device, or of any device and the host, see what this thread did
// before the fence ahead of what it does after.
[[gnu::always_inline]] inline void fence_block() { __kernelc_fence(detail::fence_scope_block); }
[[gnu::always_inline]] inline void fence_device() { __kernelc_fence(detail::fence_scope_device); }
[[gnu::always_inline]] inline void fence_system() { __kernelc_fence(detail::fence_scope_system); }

/// Bit n is lane n's `predicate`.
[[gnu::always_inline]] inline unsigned ballot(bool predicate, unsigned mask = all_lanes) {
  return __kernelc_ballot(mask, predicate);
}

/// The `value` of lane `lane % warp_size`.
template <class T>
[[gnu::always_inline]] inline T shuffle(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned lane,
                                        unsigned mask = all_lanes) {
  detail::shuffle_in_place<detail::shuffle_mode_index>(value, lane, mask);
  return value;
}

/// The `value` of the lane `distance` below; the lowest lanes keep their own.
template <class T>
[[gnu::always_inline]] inline T shuffle_up(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned distance,
                                           unsigned mask = all_lanes) {
  detail::shuffle_in_place<detail::shuffle_mode_up>(value, distance, mask);
  return value;
}

/// The `value` of the lane `distance` above; the highest lanes keep their own.
template <class T>
[[gnu::always_inline]] inline T shuffle_down(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned distance,
                                             unsigned mask = all_lanes) {
  detail::shuffle_in_place<detail::shuffle_mode_down>(value, distance, mask);
  return value;
}

/// The `value` of lane `lane_id() ^ bits`.
template <class T>
[[gnu::always_inline]] inline T shuffle_xor(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned bits,
                                            unsigned mask = all_lanes) {
  detail::shuffle_in_place<detail::shuffle_mode_xor>(value, bits, mask);
  return value;
}

// Each atomic is relaxed and device-wide, and returns the old value.

template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_add(T& x, detail::value_of<T> value) {
#ifndef __clang__
  if constexpr (std::is_floating_point_v<T>)
    return detail::update_relaxed(x, [value](auto old) { return old + value; });
  else
#endif
    return __atomic_fetch_add(&x, value, __ATOMIC_RELAXED);
}

/// Like `std::fmin`, it prefers a number to a NaN.
template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_min(T& x, detail::value_of<T> value) {
#ifdef __clang__
  // No GPU has this instruction for floats, and most calls would contend only to change nothing.
  if constexpr (std::is_floating_point_v<T>)
    if (const auto old = detail::load_relaxed(x); old <= value)
      return old;
  return __atomic_fetch_min(&x, value, __ATOMIC_RELAXED);
#else
  return detail::update_relaxed(x, [value](auto old) { return value < old || old != old ? value : old; });
#endif
}

/// Like `std::fmax`, it prefers a number to a NaN.
template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_max(T& x, detail::value_of<T> value) {
#ifdef __clang__
  if constexpr (std::is_floating_point_v<T>)
    if (const auto old = detail::load_relaxed(x); old >= value)
      return old;
  return __atomic_fetch_max(&x, value, __ATOMIC_RELAXED);
#else
  return detail::update_relaxed(x, [value](auto old) { return value > old || old != old ? value : old; });
#endif
}

template <detail::atomic_integer T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_and(T& x, detail::value_of<T> value) {
  return __atomic_fetch_and(&x, value, __ATOMIC_RELAXED);
}

template <detail::atomic_integer T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_or(T& x, detail::value_of<T> value) {
  return __atomic_fetch_or(&x, value, __ATOMIC_RELAXED);
}

template <detail::atomic_integer T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_xor(T& x, detail::value_of<T> value) {
  return __atomic_fetch_xor(&x, value, __ATOMIC_RELAXED);
}

template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_exchange(T& x, detail::value_of<T> value) {
  detail::value_of<T> old;
  __atomic_exchange(&x, &value, &old, __ATOMIC_RELAXED);
  return old;
}

/// Stores `value` if `x` has the bits of `expected`.
template <detail::atomic_number T>
[[gnu::always_inline]] inline detail::value_of<T> atomic_cas(T& x, detail::value_of<T> expected,
                                                             detail::value_of<T> value) {
  __atomic_compare_exchange(&x, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

/// The block's `config::shared_bytes`, uninitialised, as a whole number of `T`.
template <class T>
[[gnu::always_inline]] inline std::span<T> dynamic_shared() {
  static_assert(alignof(T) <= detail::max_shared_alignment,
                "kernelc: shared memory is aligned to at most 1024 bytes");
  // The compiler reads the alignment from this assumption, and makes it true.
  return {static_cast<T*>(__builtin_assume_aligned(__kernelc_dynamic_shared(), alignof(T))),
          __kernelc_special(detail::special_dynamic_shared_bytes) / sizeof(T)};
}

} // namespace kernelc

#undef KERNELC_DETAIL_MAYBE_UNDEF
