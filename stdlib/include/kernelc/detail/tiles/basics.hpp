// What all parts of the tiles use.
#pragma once

#include <kernelc/detail/unroll.hpp>
#include <kernelc/intrinsics.hpp>
#include <kernelc/ptx.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kernelc::detail::tiles {

/// `mma.sync`, `ldmatrix` and `cp.async`.
[[gnu::always_inline]] inline bool has_warp_products() { return gpu_architecture() >= 80; }

/// `wgmma` and bulk tensor copies.
[[gnu::always_inline]] inline bool has_warpgroups() { return __kernelc_has_warpgroups(); }

[[gnu::always_inline]] inline unsigned this_thread() { return thread_idx().x; }
[[gnu::always_inline]] inline unsigned this_lane() { return this_thread() % warp_size; }
[[gnu::always_inline]] inline unsigned this_warp() { return this_thread() / warp_size; }

/// Inline PTX that writes only registers, shared memory and the tiles' own scratch memory.
template <class Result = void, class... Operands>
[[gnu::always_inline]] inline Result ptx(const char* text, Operands... operands) {
  return ptx_with_effect<Result, ptx_effect::writes_block_memory>(text, operands...);
}

/// The 32-bit address by which PTX names a place in shared memory.
[[gnu::always_inline]] inline unsigned shared_address(const void* place) {
  return static_cast<unsigned>(
      ptx_with_effect<std::uint64_t, ptx_effect::none>("cvta.to.shared.u64 %0, %1;", place));
}

/// Only global memory can be copied asynchronously.
[[gnu::always_inline]] inline bool is_global(const void* place) {
  return ptx_with_effect<unsigned, ptx_effect::none>(
             "{ .reg .pred p; isspacep.global p, %1; selp.u32 %0, 1, 0, p; }", place) != 0;
}

/// A copy takes its alignment from the types of its pointers, and keeps it through every pass.
template <std::size_t Bytes>
struct alignas(Bytes) aligned_bytes {
  std::byte bytes[Bytes];
};

/// Neighbouring elements that one instruction moves. The place must be aligned to their whole size.
template <class T, std::size_t Count>
[[gnu::always_inline]] inline std::array<T, Count> load_together(const void* place) {
  std::array<T, Count> values;
  using whole = aligned_bytes<sizeof(values)>;
  __builtin_memcpy(static_cast<void*>(&values), static_cast<const whole*>(place), sizeof(whole));
  return values;
}

template <class T, std::size_t Count>
[[gnu::always_inline]] inline void store_together(void* place, const std::array<T, Count>& values) {
  using whole = aligned_bytes<sizeof(values)>;
  __builtin_memcpy(static_cast<whole*>(place), &values, sizeof(whole));
}

template <class T>
concept element =
    std::is_trivially_copyable_v<T> && std::is_trivially_default_constructible_v<T> && !std::is_const_v<T> &&
    (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
consteval bool check_element() {
  static_assert(element<T>, "kernelc: a tile's elements must be plain data of 1, 2, 4 or 8 bytes, such as "
                            "float, half, bfloat16, std::int8_t or int");
  return true;
}

} // namespace kernelc::detail::tiles
