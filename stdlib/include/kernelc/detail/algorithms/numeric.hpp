// The algorithms of <numeric>.
#pragma once

#include <kernelc/detail/algorithms/scan.hpp>
#include <kernelc/detail/algorithms/views.hpp>

#include <optional>
#include <utility>

namespace kernelc::detail::parallel {

/// Gives an element as it is. One that an iterator makes is given by value, so that it outlives the call.
struct unchanged {
  template <class T>
  [[gnu::always_inline]] T operator()(T&& element) const {
    return static_cast<T&&>(element);
  }
};

/// `function(view[i]...)`, by value if it might refer to a temporary argument.
template <class Function, class... Views>
auto terms(const Function& function, Views... views) {
  return [make = parallel::travel(function), views...](std::size_t i) -> decltype(auto) {
    if constexpr ((std::is_reference_v<decltype(views[i])> && ...))
      return make(views[i]...);
    else
      return std::remove_cvref_t<decltype(make(views[i]...))>(make(views[i]...));
  };
}

template <class Combine, class T>
concept adds_numbers = std::is_arithmetic_v<T> &&
                       (std::is_same_v<Combine, std::plus<>> || std::is_same_v<Combine, std::plus<T>>);

/// Adds the terms to `total`, which is left as it was if that fails.
template <class T, class Combine, class Term>
T reduce_terms(device_call& call, std::size_t count, T& total, const Combine& operation, Term term) {
  const auto combine = parallel::travel(operation);
  if (count == 0)
    return std::move(total);
  if constexpr (adds_numbers<Combine, T> && std::is_convertible_v<decltype(term(count)), T>) {
    parallel::reduce_in_any_order(
        call, count, [] { return static_cast<T>(-0.0); }, adding(), term,
        [&total](T sum) { total = static_cast<T>(total + sum); });
  } else if constexpr (std::is_convertible_v<decltype(term(count)), T>) {
    parallel::reduce_in_order(call, count, total, [](T&) {}, combine, term);
  } else {
    // All that the standard promises is that two terms can be combined into a `T`.
    const std::size_t odd = count % 2;
    auto take_odd = [=](T& so_far) {
      if (odd != 0)
        so_far = combine(so_far, term(0));
    };
    parallel::reduce_in_order(call, count / 2, total, take_odd, combine, [=](std::size_t i) -> T {
      return combine(term(odd + 2 * i), term(odd + 2 * i + 1));
    });
  }
  return std::move(total);
}

template <class It, class T, class Combine = std::plus<>>
T reduce(device_call& call, It first, It last, T& init, const Combine& combine = {}) {
  const std::size_t count = parallel::length(call, first, last);
  const unchanged same;
  return parallel::reduce_terms(call, count, init, combine,
                                parallel::terms(same, parallel::reading(call, first, count)));
}

template <class It>
value_t<It> reduce(device_call& call, It first, It last) {
  value_t<It> total{};
  return parallel::reduce(call, first, last, total);
}

template <class It, class T>
T transform_reduce(device_call& call, It first, It last, T& init, const auto& combine, const auto& function) {
  const std::size_t count = parallel::length(call, first, last);
  return parallel::reduce_terms(call, count, init, combine,
                                parallel::terms(function, parallel::changing(call, first, count)));
}

template <class It, class Other, class T>
T transform_reduce(device_call& call, It first, It last, Other other, T& init, const auto& combine,
                   const auto& function) {
  const std::size_t count = parallel::length(call, first, last);
  return parallel::reduce_terms(call, count, init, combine,
                                parallel::terms(function, parallel::changing(call, first, count),
                                                parallel::changing(call, other, count)));
}

template <class It, class Other, class T>
T transform_reduce(device_call& call, It first, It last, Other other, T& init) {
  return parallel::transform_reduce(call, first, last, other, init, std::plus<>{}, std::multiplies<>{});
}

template <bool IsInclusive, class T, class It, class Out>
Out scan_terms(device_call& call, It first, It last, Out out, const std::optional<T>& init,
               const auto& combine, const auto& function) {
  const std::size_t count = parallel::length(call, first, last);
  const auto term = parallel::terms(function, parallel::reading(call, first, count));
  parallel::scan<IsInclusive>(call, count, init, parallel::travel(combine), term,
                              parallel::overwriting<T>(call, out, count));
  return parallel::advanced(out, count);
}

template <class It, class Out, class Function>
Out transform_inclusive_scan(device_call& call, It first, It last, Out out, const auto& combine,
                             const Function& function) {
  using total = std::remove_cvref_t<std::invoke_result_t<Function&, std::iter_reference_t<It>>>;
  return parallel::scan_terms<true, total>(call, first, last, out, std::nullopt, combine, function);
}

template <class It, class Out, class T>
Out transform_inclusive_scan(device_call& call, It first, It last, Out out, const auto& combine,
                             const auto& function, const T& init) {
  return parallel::scan_terms<true, T>(call, first, last, out, init, combine, function);
}

template <class It, class Out, class T>
Out transform_exclusive_scan(device_call& call, It first, It last, Out out, const T& init,
                             const auto& combine, const auto& function) {
  return parallel::scan_terms<false, T>(call, first, last, out, init, combine, function);
}

template <class It, class Out, class Combine = std::plus<>>
Out inclusive_scan(device_call& call, It first, It last, Out out, const Combine& combine = {}) {
  return parallel::scan_terms<true, value_t<It>>(call, first, last, out, std::nullopt, combine, unchanged{});
}

template <class It, class Out, class T>
Out inclusive_scan(device_call& call, It first, It last, Out out, const auto& combine, const T& init) {
  return parallel::scan_terms<true, T>(call, first, last, out, init, combine, unchanged{});
}

template <class It, class Out, class T, class Combine = std::plus<>>
Out exclusive_scan(device_call& call, It first, It last, Out out, const T& init,
                   const Combine& combine = {}) {
  return parallel::scan_terms<false, T>(call, first, last, out, init, combine, unchanged{});
}

/// The differences go through scratch memory, so that the output may be the input.
template <class It, class Out, class Subtract = std::minus<>>
Out adjacent_difference(device_call& call, It first, It last, Out out, const Subtract& operation = {}) {
  const std::size_t count = parallel::length(call, first, last);
  if (count == 0)
    return out;
  const auto from = parallel::reading(call, first, count);
  const auto subtract = parallel::travel(operation);
  using difference = std::remove_cvref_t<decltype(subtract(from[1], from[0]))>;
  const auto to = parallel::overwriting<void>(call, out, count);
  difference* spare = call.scratch<difference>(count);
  call.run({.threads = count / 16}, [=](team& team) {
    team.each(count - 1, [&](std::size_t i) {
      ::new (static_cast<void*>(spare + i)) difference(subtract(from[i + 1], from[i]));
    });
    team.each(count, [&](std::size_t i) {
      if (i == 0)
        to[0] = value_t<It>(from[0]);
      else
        parallel::move_out(spare[i - 1], to[i]);
    });
  });
  return parallel::advanced(out, count);
}

} // namespace kernelc::detail::parallel
