// The algorithms that treat each element by itself.
//
// Here and in the files beside this one, an algorithm takes its `call` and then the standard's arguments. Its
// device code captures views by value, and the user's functions and values by reference.
#pragma once

#include <kernelc/detail/algorithms/views.hpp>

#include <memory>
#include <utility>

namespace kernelc::detail::parallel {

template <class It, class Size, class Function>
It for_each_n(device_call& call, It first, Size size, const Function& function) {
  const std::size_t count = parallel::length_from(size);
  call.map(count, [elements = parallel::changing(call, first, count),
                   visit = parallel::travel(function)](std::size_t i) {
    // A function that takes `auto&` gets something to bind to, also from a counting iterator.
    if constexpr (std::is_invocable_v<Function&, decltype(elements[i])>) {
      visit(elements[i]);
    } else {
      auto element = elements[i];
      visit(element);
    }
  });
  return parallel::advanced(first, count);
}

template <class It>
void for_each(device_call& call, It first, It last, const auto& function) {
  parallel::for_each_n(call, first, parallel::length(call, first, last), function);
}

/// Sets `out[i]` to `make(i)`.
template <class Out, class Make>
Out assign_each(device_call& call, Out out, std::size_t count, Make make) {
  call.map(count, [to = parallel::overwriting<decltype(make(count))>(call, out, count), make](std::size_t i) {
    to[i] = make(i);
  });
  return parallel::advanced(out, count);
}

// A function's result may refer to a temporary argument, so these assign it in the same expression.

template <class It, class Out>
Out transform(device_call& call, It first, It last, Out out, const auto& function) {
  const std::size_t count = parallel::length(call, first, last);
  const auto from = parallel::changing(call, first, count);
  const auto make = parallel::travel(function);
  const auto to = parallel::overwriting<decltype(make(from[0]))>(call, out, count);
  call.map(count, [from, to, make](std::size_t i) { to[i] = make(from[i]); });
  return parallel::advanced(out, count);
}

template <class It, class Other, class Out>
Out transform(device_call& call, It first, It last, Other other, Out out, const auto& function) {
  const std::size_t count = parallel::length(call, first, last);
  const auto left = parallel::changing(call, first, count);
  const auto right = parallel::changing(call, other, count);
  const auto make = parallel::travel(function);
  const auto to = parallel::overwriting<decltype(make(left[0], right[0]))>(call, out, count);
  call.map(count, [left, right, to, make](std::size_t i) { to[i] = make(left[i], right[i]); });
  return parallel::advanced(out, count);
}

template <class It, class Size, class Out>
Out copy_n(device_call& call, It first, Size size, Out out) {
  const std::size_t count = parallel::length_from(size);
  return parallel::assign_each(
      call, out, count,
      [from = parallel::reading(call, first, count)](std::size_t i) -> decltype(auto) { return from[i]; });
}

template <class It, class Out>
Out copy(device_call& call, It first, It last, Out out) {
  return parallel::copy_n(call, first, parallel::length(call, first, last), out);
}

template <class It, class Out>
Out move(device_call& call, It first, It last, Out out) {
  const std::size_t count = parallel::length(call, first, last);
  return parallel::assign_each(
      call, out, count,
      [from = parallel::moving(call, first, count)](std::size_t i) -> decltype(auto) { return from[i]; });
}

template <class It, class Size, class T>
It fill_n(device_call& call, It first, Size size, const T& value) {
  return parallel::assign_each(call, first, parallel::length_from(size),
                               [&value](std::size_t) -> const T& { return value; });
}

template <class It>
void fill(device_call& call, It first, It last, const auto& value) {
  parallel::fill_n(call, first, parallel::length(call, first, last), value);
}

template <class It, class Size>
It generate_n(device_call& call, It first, Size size, const auto& generator) {
  return parallel::assign_each(
      call, first, parallel::length_from(size),
      [make = parallel::travel(generator)](std::size_t) -> decltype(auto) { return make(); });
}

template <class It>
void generate(device_call& call, It first, It last, const auto& generator) {
  parallel::generate_n(call, first, parallel::length(call, first, last), generator);
}

template <class T>
struct equal_to_value {
  const T& value;
  bool operator()(auto&& element) const { return static_cast<bool>(element == value); }
};

template <class T>
equal_to_value<T> equal_to(const T& value) {
  return {value};
}

template <class It>
void replace_if(device_call& call, It first, It last, const auto& condition, const auto& value) {
  const std::size_t count = parallel::length(call, first, last);
  call.map(count, [elements = parallel::changing(call, first, count), holds = parallel::travel(condition),
                   &value](std::size_t i) {
    if (holds(elements[i]))
      elements[i] = value;
  });
}

template <class It>
void replace(device_call& call, It first, It last, const auto& old_value, const auto& value) {
  parallel::replace_if(call, first, last, parallel::equal_to(old_value), value);
}

template <class It, class Out>
Out replace_copy_if(device_call& call, It first, It last, Out out, const auto& condition, const auto& value) {
  const std::size_t count = parallel::length(call, first, last);
  call.map(count,
           [from = parallel::reading(call, first, count), to = parallel::overwriting<void>(call, out, count),
            holds = parallel::travel(condition), &value](std::size_t i) {
             if (holds(from[i]))
               to[i] = value;
             else
               to[i] = from[i];
           });
  return parallel::advanced(out, count);
}

template <class It, class Out>
Out replace_copy(device_call& call, It first, It last, Out out, const auto& old_value, const auto& value) {
  return parallel::replace_copy_if(call, first, last, out, parallel::equal_to(old_value), value);
}

template <class It, class Other>
Other swap_ranges(device_call& call, It first, It last, Other other) {
  const std::size_t count = parallel::length(call, first, last);
  call.map(count,
           [left = parallel::changing(call, first, count), right = parallel::changing(call, other, count)](
               std::size_t i) { std::ranges::swap(left[i], right[i]); });
  return parallel::advanced(other, count);
}

template <class It>
void reverse(device_call& call, It first, It last) {
  const std::size_t count = parallel::length(call, first, last);
  call.map(count / 2, [elements = parallel::changing(call, first, count), count](std::size_t i) {
    std::ranges::swap(elements[i], elements[count - 1 - i]);
  });
}

template <class It, class Out>
Out reverse_copy(device_call& call, It first, It last, Out out) {
  const std::size_t count = parallel::length(call, first, last);
  return parallel::assign_each(call, out, count,
                               [from = parallel::reading(call, first, count),
                                count](std::size_t i) -> decltype(auto) { return from[count - 1 - i]; });
}

/// Reverses both sides and then the whole, which needs no scratch memory.
template <class It>
It rotate(device_call& call, It first, It middle, It last) {
  const std::size_t left = parallel::length(call, first, middle);
  const std::size_t right = parallel::length(call, middle, last);
  const std::size_t count = left + right;
  if (left != 0 && right != 0)
    call.run({.threads = count / 16}, [=, elements = parallel::changing(call, first, count)](team& team) {
      const std::size_t stretches[][2] = {{0, left}, {left, count}, {0, count}};
      KERNELC_DETAIL_NO_UNROLL
      for (const std::size_t* stretch : stretches)
        team.each((stretch[1] - stretch[0]) / 2, [&](std::size_t i) {
          std::ranges::swap(elements[stretch[0] + i], elements[stretch[1] - 1 - i]);
        });
    });
  return parallel::advanced(first, right);
}

template <class It, class Out>
Out rotate_copy(device_call& call, It first, It middle, It last, Out out) {
  const std::size_t left = parallel::length(call, first, middle);
  const std::size_t right = parallel::length(call, middle, last);
  return parallel::assign_each(
      call, out, left + right,
      [from = parallel::reading(call, first, left + right), left, right](std::size_t i) -> decltype(auto) {
        return from[i < right ? left + i : i - right];
      });
}

/// Moves `moved` of the `count` elements from the index `from` to the index `to`.
template <class It>
void shift(device_call& call, It first, std::size_t count, std::size_t from, std::size_t to,
           std::size_t moved) {
  using element = value_t<It>;
  element* spare = call.scratch<element>(moved);
  call.run({.threads = moved / 16}, [=, elements = parallel::changing(call, first, count)](team& team) {
    team.each(moved, [&](std::size_t i) {
      ::new (static_cast<void*>(spare + i)) element(std::move(elements[from + i]));
    });
    team.each(moved, [&](std::size_t i) { parallel::move_out(spare[i], elements[to + i]); });
  });
}

template <class It>
It shift_left(device_call& call, It first, It last, difference_t<It> distance) {
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t by = least(parallel::length_from(distance), count);
  if (by != 0 && by != count)
    parallel::shift(call, first, count, by, 0, count - by);
  return parallel::advanced(first, count - by);
}

template <class It>
It shift_right(device_call& call, It first, It last, difference_t<It> distance) {
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t by = least(parallel::length_from(distance), count);
  if (by != 0 && by != count)
    parallel::shift(call, first, count, 0, by, count - by);
  return parallel::advanced(first, by);
}

} // namespace kernelc::detail::parallel
