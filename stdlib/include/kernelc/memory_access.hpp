// Ways for a kernel to reach memory besides plain loads and stores: asynchronous copies to shared memory, and
// hints for the caches. Where the hardware lacks them, and in host code, they are plain copies.
#pragma once

#include <kernelc/detail/abi.hpp>

#include <cstddef>
#include <type_traits>

namespace kernelc {

/// Starts to copy `Bytes` bytes to shared memory. Both addresses must be multiples of `Bytes`. Only the first
/// `valid_bytes` are read, and the rest become zeros; it may be all that is left of an array, or negative.
/// Until `wait_for_copies` has waited for the copy, nothing may use its destination or change its source.
template <unsigned Bytes>
[[gnu::always_inline]] inline void copy_async(void* to, const void* from,
                                              std::ptrdiff_t valid_bytes = Bytes) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16,
                "kernelc: an asynchronous copy has 4, 8 or 16 bytes");
  const std::ptrdiff_t at_most = valid_bytes < Bytes ? valid_bytes : Bytes;
  __kernelc_copy(detail::copy_mode_async, to, from, Bytes, static_cast<unsigned>(at_most < 0 ? 0 : at_most));
}

/// Makes one group of the copies that this thread has started since its last call.
[[gnu::always_inline]] inline void commit_copies() { __kernelc_commit_copies(); }

/// Waits until all of this thread's groups have arrived, but for the last `Pending`. Other threads see the
/// data after a barrier.
template <unsigned Pending = 0>
[[gnu::always_inline]] inline void wait_for_copies() {
  __kernelc_wait_for_copies(Pending);
}

enum class cache_hint {
  all_levels = detail::copy_mode_all_levels,
  l2_only = detail::copy_mode_l2_only,
  streaming = detail::copy_mode_streaming,         ///< It will not be used again soon.
  last_use = detail::copy_mode_last_use,           ///< For loads: it will not be read again.
  read_only = detail::copy_mode_read_only,         ///< For loads: nothing changes it while the kernel runs.
  write_through = detail::copy_mode_write_through, ///< For stores: it goes on to the host's memory at once.
};

namespace detail {

/// Copies an object in the widest steps that its alignment allows.
template <int Mode, class T>
[[gnu::always_inline]] inline void copy_object(void* to, const T* from) {
  static_assert(std::is_trivially_copyable_v<T>, "kernelc: a cache hint needs a trivially copyable type");
  constexpr unsigned step = alignof(T) < 16 ? alignof(T) : 16;
  for (std::size_t done = 0; done < sizeof(T); done += step)
    __kernelc_copy(Mode, static_cast<char*>(to) + done, reinterpret_cast<const char*>(from) + done, step,
                   step);
}

} // namespace detail

template <cache_hint Hint, class T>
[[gnu::always_inline]] inline T load_hinted(const T* address) {
  static_assert(Hint != cache_hint::write_through, "kernelc: this cache hint is for stores");
  alignas(T) char bytes[sizeof(T)];
  detail::copy_object<static_cast<int>(Hint)>(bytes, address);
  return __builtin_bit_cast(T, bytes);
}

template <cache_hint Hint, class T>
[[gnu::always_inline]] inline void store_hinted(T* address, std::type_identity_t<T> value) {
  static_assert(Hint != cache_hint::last_use && Hint != cache_hint::read_only,
                "kernelc: this cache hint is for loads");
  detail::copy_object<static_cast<int>(Hint) | detail::copy_mode_hints_store>(address,
                                                                              __builtin_addressof(value));
}

/// Starts to bring the address into the L2 cache. It need not be valid.
[[gnu::always_inline]] inline void prefetch(const void* address) { __kernelc_prefetch(address); }

} // namespace kernelc
