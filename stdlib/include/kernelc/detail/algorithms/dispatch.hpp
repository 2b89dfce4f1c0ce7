// The choice between the device and the host.
#pragma once

#include <kernelc/detail/algorithms/legacy_iterator.hpp>
#include <kernelc/detail/algorithms/views.hpp>

#include <optional>
#include <type_traits>

namespace kernelc::detail::parallel {

/// Below this many elements, a call that may run on the host does.
inline constexpr std::size_t least_for_device = 50'000;

// Whether a call is long enough for the device: always, by its count, or by its ranges. A `last` before its
// `first` counts as long, so that it is reported.
inline bool is_long() { return true; }
template <class It, class Size>
bool is_long(const It&, const Size& size) {
  return parallel::length_from(size) >= least_for_device;
}
template <class It>
bool is_long(const It& first, const It& last) {
  return static_cast<std::size_t>(last - first) >= least_for_device;
}
template <class It, class Other>
bool is_long(const It& first, const It& last, const Other& other, const Other& other_last) {
  return static_cast<std::size_t>(last - first) + static_cast<std::size_t>(other_last - other) >=
         least_for_device;
}

/// Runs one call. `is_long` and `on_device` are given the call, and `on_host` the arguments. All are generic,
/// so that only those which the policy needs are compiled.
template <policy_kind Kind, bool IsRandomAccess, class Result, class... Arguments>
Result dispatch(const char* name, const call_site& site, auto is_long, auto on_device, auto on_host,
                Arguments&... arguments) {
  if constexpr (Kind == policy_kind::device) {
    static_assert(IsRandomAccess, "kernelc: the iterators of a parallel algorithm must be random-access. In "
                                  "place of an inserter, resize the output first");
    device_call call(name, site);
    if constexpr (IsRandomAccess)
      return on_device(call);
  } else {
    if constexpr (prefers_device(Kind) && IsRandomAccess) {
      device_call call(name, site);
      if ((parallel::is_on_device(arguments) || ...))
        return on_device(call);
      std::optional<std::conditional_t<std::is_void_v<Result>, bool, Result>> result;
      auto work = [&] {
        if constexpr (std::is_void_v<Result>)
          result = (on_device(call), true);
        else
          result.emplace(on_device(call));
      };
      if (is_long(call) &&
          call.attempt([](void* context) { (*static_cast<decltype(work)*>(context))(); }, &work))
        return static_cast<Result>(std::move(*result));
    }
    return static_cast<Result>(on_host(parallel::for_host(arguments)...));
  }
}

} // namespace kernelc::detail::parallel
