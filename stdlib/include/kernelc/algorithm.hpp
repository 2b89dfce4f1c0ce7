// The standard's parallel algorithms on the device, and two that it lacks.
//
//     std::sort(kernelc::par, v.begin(), v.end());
#pragma once

#include <kernelc/detail/algorithms/overloads.hpp>
#include <kernelc/kernelc.hpp>

#include <cstddef>

namespace kernelc {

using parallel_policy = detail::parallel::policy<detail::parallel::policy_kind::device>;

/// Runs a standard algorithm on the current stream, and returns when its results are there.
inline constexpr parallel_policy par{};

/// Sorts `keys`, and moves each of `values` with its key. Equal keys keep their order.
template <class Keys, class Values, class Less = std::less<>>
KERNELC_DETAIL_ALGORITHM(false, true)
void sort_by_key(Keys&& keys, Values&& values, Less less = {}) {
  detail::parallel::device_call call("sort_by_key");
  detail::parallel::sort_by_key(call, keys, values, less);
}

/// For each run of equal neighbouring keys, writes its first key and the combination of its values. Returns
/// the number of runs. `combine` must be associative, but need not be commutative.
template <class Keys, class Values, class OutKeys, class OutValues, class Combine = std::plus<>>
KERNELC_DETAIL_ALGORITHM(false, true)
std::size_t reduce_by_key(Keys&& keys, Values&& values, OutKeys&& out_keys, OutValues&& out_values,
                          Combine combine = {}) {
  detail::parallel::device_call call("reduce_by_key");
  return detail::parallel::reduce_by_key(call, keys, values, out_keys, out_values, combine);
}

} // namespace kernelc
