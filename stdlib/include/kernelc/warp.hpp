// Votes, matches and integer reductions among the lanes of a warp. Each lane that `mask` names must make the
// same call with the same mask, unless it has exited.
#pragma once

#include <kernelc/intrinsics.hpp>

#include <concepts>
#include <type_traits>

namespace kernelc {

/// The lanes that happen to run this call together with this one. Lanes that took the same branch may be
/// missing, and those of other callers present, so use `ballot` before the branch where that matters.
[[gnu::always_inline]] inline unsigned active_mask() { return __kernelc_active_mask(); }

[[gnu::always_inline]] inline unsigned lanes_below() { return (1U << lane_id()) - 1; }

[[gnu::always_inline]] inline bool warp_any(bool predicate, unsigned mask = all_lanes) {
  return ballot(predicate, mask) != 0;
}
[[gnu::always_inline]] inline bool warp_all(bool predicate, unsigned mask = all_lanes) {
  return ballot(!predicate, mask) == 0;
}

/// The lanes whose `value` has the same bits as this one's. `T` must have no padding.
template <class T>
[[gnu::always_inline]] inline unsigned match_any(T value, unsigned mask = all_lanes) {
  static_assert(std::is_trivially_copyable_v<T>, "kernelc: a matched value must be trivially copyable");
  unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)] = {};
  __builtin_memcpy(words, __builtin_addressof(value), sizeof(T));
  unsigned lanes = mask;
  for (const unsigned word : words)
    lanes &= __kernelc_match(mask, word);
  return lanes;
}

template <class T>
[[gnu::always_inline]] inline bool match_all(T value, unsigned mask = all_lanes) {
  return match_any(value, mask) == ballot(true, mask);
}

namespace detail {

template <class T>
concept lane_integer = std::same_as<T, int> || std::same_as<T, unsigned>;

template <int Operation>
constexpr unsigned combine_lanes(unsigned a, unsigned b) {
  switch (Operation) {
  case lane_operation_add:
    return a + b;
  case lane_operation_and:
    return a & b;
  case lane_operation_or:
    return a | b;
  case lane_operation_xor:
    return a ^ b;
  case lane_operation_min:
    return static_cast<int>(a) < static_cast<int>(b) ? a : b;
  case lane_operation_max:
    return static_cast<int>(a) > static_cast<int>(b) ? a : b;
  case lane_operation_unsigned_min:
    return a < b ? a : b;
  default:
    return a > b ? a : b;
  }
}

template <int Operation>
unsigned reduce_by_shuffles(unsigned value, unsigned mask) {
  const unsigned lanes = ballot(true, mask);
  if (lanes == all_lanes) {
    for (unsigned distance = warp_size / 2; distance != 0; distance /= 2)
      value = combine_lanes<Operation>(value, shuffle_xor(value, distance));
    return value;
  }
  unsigned total = shuffle(value, __builtin_ctz(lanes), mask);
  for (unsigned rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1)
    total = combine_lanes<Operation>(total, shuffle(value, __builtin_ctz(rest), mask));
  return total;
}

template <int Operation, class T>
[[gnu::always_inline]] inline T reduce_lanes(T value, unsigned mask) {
  const auto bits = static_cast<unsigned>(value);
  return static_cast<T>(gpu_architecture() >= 80 ? __kernelc_reduce(Operation, mask, bits)
                                                 : reduce_by_shuffles<Operation>(bits, mask));
}

} // namespace detail

// Each lane gets the result. From sm_80 on, each is one instruction. A sum wraps around.

template <detail::lane_integer T>
[[gnu::always_inline]] inline T warp_reduce_add(T value, unsigned mask = all_lanes) {
  return detail::reduce_lanes<detail::lane_operation_add>(value, mask);
}
template <detail::lane_integer T>
[[gnu::always_inline]] inline T warp_reduce_min(T value, unsigned mask = all_lanes) {
  constexpr int operation =
      std::is_signed_v<T> ? detail::lane_operation_min : detail::lane_operation_unsigned_min;
  return detail::reduce_lanes<operation>(value, mask);
}
template <detail::lane_integer T>
[[gnu::always_inline]] inline T warp_reduce_max(T value, unsigned mask = all_lanes) {
  constexpr int operation =
      std::is_signed_v<T> ? detail::lane_operation_max : detail::lane_operation_unsigned_max;
  return detail::reduce_lanes<operation>(value, mask);
}
template <detail::lane_integer T>
[[gnu::always_inline]] inline T warp_reduce_and(T value, unsigned mask = all_lanes) {
  return detail::reduce_lanes<detail::lane_operation_and>(value, mask);
}
template <detail::lane_integer T>
[[gnu::always_inline]] inline T warp_reduce_or(T value, unsigned mask = all_lanes) {
  return detail::reduce_lanes<detail::lane_operation_or>(value, mask);
}
template <detail::lane_integer T>
[[gnu::always_inline]] inline T warp_reduce_xor(T value, unsigned mask = all_lanes) {
  return detail::reduce_lanes<detail::lane_operation_xor>(value, mask);
}

} // namespace kernelc
