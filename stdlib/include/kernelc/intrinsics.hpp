// What a kernel asks of its device: indices, barriers, warp operations, atomics and dynamic shared memory.
// The atomics and fences also work on the host; the rest throws `error` there.
#pragma once

#include <kernelc/atomics.hpp>
#include <kernelc/config.hpp>
#include <kernelc/detail/abi.hpp>
#include <kernelc/detail/waiting.hpp>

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
                                                    unsigned mask, unsigned width) {
  return __kernelc_shuffle_within(Mode, mask, word, lane, width);
}

template <int Mode, class T>
[[gnu::always_inline]] inline void shuffle_in_place(T& value, unsigned lane, unsigned mask, unsigned width) {
  static_assert(std::is_trivially_copyable_v<T>, "kernelc: a shuffled value must be trivially copyable");
  unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)] = {};
  void* bytes = __builtin_addressof(value);
  __builtin_memcpy(words, bytes, sizeof(T));
  if constexpr (sizeof(T) <= sizeof(unsigned)) {
    words[0] = shuffle_word<Mode>(words[0], lane, mask, width);
  } else {
    for (unsigned& word : words)
      word = shuffle_word<Mode>(word, lane, mask, width);
  }
  __builtin_memcpy(bytes, words, sizeof(T));
}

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

// These are `sync_threads()`, and tell of the predicates of the threads that have not exited.
[[gnu::always_inline]] inline unsigned sync_threads_count(bool predicate) {
  return __kernelc_sync_count(predicate);
}
[[gnu::always_inline]] inline bool sync_threads_and(bool predicate) {
  return sync_threads_count(!predicate) == 0;
}
[[gnu::always_inline]] inline bool sync_threads_or(bool predicate) {
  return sync_threads_count(predicate) != 0;
}

/// Waits until all threads of the grid have arrived or exited, and shows this thread what they wrote. A
/// launch with more blocks than `max_resident_blocks` is a `launch_error`.
[[gnu::always_inline]] inline void sync_grid() {
  __kernelc_sync_grid();
  // A loop around this call could go on for ever without the failed thread's share of the work.
  if (detail::parallel::launch_had_failed())
    detail::parallel::end_thread();
}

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

/// Bit n is lane n's `predicate`, if that lane takes part.
[[gnu::always_inline]] inline unsigned ballot(bool predicate, unsigned mask = all_lanes) {
  return __kernelc_ballot(mask, predicate) & mask;
}

// In a shuffle, each run of `width` lanes, a power of two up to 32, acts as a warp of its own.

/// The `value` of lane `lane % width`.
template <class T>
[[gnu::always_inline]] inline T shuffle(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned lane,
                                        unsigned mask = all_lanes, unsigned width = warp_size) {
  detail::shuffle_in_place<detail::shuffle_mode_index>(value, lane, mask, width);
  return value;
}

/// The `value` of the lane `distance` below; the lowest lanes keep their own.
template <class T>
[[gnu::always_inline]] inline T shuffle_up(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned distance,
                                           unsigned mask = all_lanes, unsigned width = warp_size) {
  detail::shuffle_in_place<detail::shuffle_mode_up>(value, distance, mask, width);
  return value;
}

/// The `value` of the lane `distance` above; the highest lanes keep their own.
template <class T>
[[gnu::always_inline]] inline T shuffle_down(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned distance,
                                             unsigned mask = all_lanes, unsigned width = warp_size) {
  detail::shuffle_in_place<detail::shuffle_mode_down>(value, distance, mask, width);
  return value;
}

/// The `value` of lane `lane_id() ^ bits`. If that lies in a later run, the lane keeps its own.
template <class T>
[[gnu::always_inline]] inline T shuffle_xor(KERNELC_DETAIL_MAYBE_UNDEF T value, unsigned bits,
                                            unsigned mask = all_lanes, unsigned width = warp_size) {
  detail::shuffle_in_place<detail::shuffle_mode_xor>(value, bits, mask, width);
  return value;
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
