// Sorting and merging. Both sorts are stable and work on an array, so other ranges go through scratch memory.
#pragma once

#include <kernelc/detail/algorithms/filtering.hpp>
#include <kernelc/detail/algorithms/merge_sort.hpp>
#include <kernelc/detail/algorithms/orders.hpp>
#include <kernelc/detail/algorithms/radix_sort.hpp>

#include <utility>

namespace kernelc::detail::parallel {

template <class Less, class T>
concept sorts_by_radix = radix_key<T> && (ascends<Less, T> || descends<Less, T>);

/// The sort for an array of `T`. The host makes one, and a team runs it once.
template <class T, class Less>
class array_sort : public merge_sort<T> {
public:
  array_sort(call_base& call, std::size_t count, const Less& order)
      : merge_sort<T>(call, count), less_{order} {}

  [[gnu::always_inline]] void run(team& team, T* elements) const {
    merge_sort<T>::run(team, elements, less_);
  }

private:
  travelling<Less> less_;
};

template <class T, sorts_by_radix<T> Less>
class array_sort<T, Less> : public radix_sort<T, descends<Less, T>, no_value> {
public:
  array_sort(call_base& call, std::size_t count, const Less&) : array_sort::radix_sort(call, count) {}
};

/// Sorts the `count` elements that `make(i)` gives, and calls `take(i, element)` for each in the new order.
template <class T, class Less>
void sort_copies(device_call& call, std::size_t count, const Less& order, auto make, auto take) {
  const array_sort<T, Less> sorter(call, count, order);
  T* copies = call.scratch<T>(count);
  call.run<decltype(sorter)::blocks>(sorter.needs(), [=](team& team) {
    team.each(count, [&](std::size_t i) { ::new (static_cast<void*>(copies + i)) T(make(i)); });
    sorter.run(team, copies);
    team.each(count, [&](std::size_t i) {
      take(i, copies[i]);
      std::destroy_at(copies + i);
    });
  });
}

template <class It, class Less = std::less<>>
void sort(device_call& call, It first, It last, const Less& order = {}) {
  using element = value_t<It>;
  const std::size_t count = parallel::length(call, first, last);
  if (count < 2)
    return;
  const auto elements = parallel::changing(call, first, count);
  if constexpr (std::contiguous_iterator<It>) {
    const array_sort<element, Less> sorter(call, count, order);
    call.run<decltype(sorter)::blocks>(sorter.needs(),
                                       [=](team& team) { sorter.run(team, elements.data()); });
  } else {
    parallel::sort_copies<element>(
        call, count, order, [elements](std::size_t i) { return element(std::move(elements[i])); },
        [elements](std::size_t i, element& sorted) { elements[i] = std::move(sorted); });
  }
}

template <class It, class Less = std::less<>>
void stable_sort(device_call& call, It first, It last, const Less& order = {}) {
  parallel::sort(call, first, last, order);
}

template <class It, class Less = std::less<>>
void partial_sort(device_call& call, It first, It middle, It last, const Less& order = {}) {
  parallel::length(call, middle, last);
  if (parallel::length(call, first, middle) != 0)
    parallel::sort(call, first, last, order);
}

template <class It, class Less = std::less<>>
void nth_element(device_call& call, It first, It nth, It last, const Less& order = {}) {
  parallel::length(call, first, nth);
  if (parallel::length(call, nth, last) != 0)
    parallel::sort(call, first, last, order);
}

template <class It, class Out, class Less = std::less<>>
Out partial_sort_copy(device_call& call, It first, It last, Out out, Out out_last, const Less& order = {}) {
  using element = value_t<Out>;
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t wanted = least(parallel::length(call, out, out_last), count);
  if (wanted != 0)
    parallel::sort_copies<element>(
        call, count, order,
        [from = parallel::reading(call, first, count)](std::size_t i) { return element(from[i]); },
        [to = parallel::overwriting<element>(call, out, wanted), wanted](std::size_t i, element& sorted) {
          if (i < wanted)
            to[i] = std::move(sorted);
        });
  return parallel::advanced(out, wanted);
}

template <class Key, class Value>
struct keyed {
  Key key;
  Value value;
};

template <class Less>
void sort_by_key(device_call& call, auto& key_range, auto& value_range, const Less& order) {
  using key_iterator = decltype(std::ranges::begin(key_range));
  using value_iterator = decltype(std::ranges::begin(value_range));
  using key = value_t<key_iterator>;
  using value = value_t<value_iterator>;
  const std::size_t count = parallel::size_of(call, key_range);
  if (parallel::size_of(call, value_range) < count)
    call.fail("there are fewer values than keys");
  if (count < 2)
    return;
  const auto keys = parallel::changing(call, std::ranges::begin(key_range), count);
  const auto values = parallel::changing(call, std::ranges::begin(value_range), count);
  if constexpr (sorts_by_radix<Less, key> && std::contiguous_iterator<key_iterator> &&
                std::contiguous_iterator<value_iterator> && plain<value> && sizeof(value) <= 16) {
    const radix_sort<key, descends<Less, key>, value> sorter(call, count);
    call.run<decltype(sorter)::blocks>(sorter.needs(),
                                       [=](team& team) { sorter.run(team, keys.data(), values.data()); });
  } else {
    using entry = keyed<key, value>;
    parallel::sort_copies<entry>(
        call, count, [less = parallel::travel(order)](entry& a, entry& b) { return less(a.key, b.key); },
        [keys, values](std::size_t i) { return entry{key(std::move(keys[i])), value(std::move(values[i]))}; },
        [keys, values](std::size_t i, entry& sorted) {
          keys[i] = std::move(sorted.key);
          values[i] = std::move(sorted.value);
        });
  }
}

template <class It, class Other, class Out, class Less = std::less<>>
Out merge(device_call& call, It first, It last, Other other, Other other_last, Out out,
          const Less& order = {}) {
  const std::size_t middle = parallel::length(call, first, last);
  const std::size_t count = middle + parallel::length(call, other, other_last);
  if (count == 0)
    return out;
  const single_merge merger(call, middle, count);
  const auto left = parallel::reading(call, first, middle);
  const auto right = parallel::reading(call, other, count - middle);
  const auto to = parallel::overwriting<void>(call, out, count);
  call.run(merger.needs(), [=, less = parallel::travel(order)](team& team) {
    merger.run(
        team, [&](std::size_t j, std::size_t i) { return less(right[j - middle], left[i]); },
        [&](std::size_t position, std::size_t i) {
          if (i < middle)
            to[position] = left[i];
          else
            to[position] = right[i - middle];
        });
  });
  return parallel::advanced(out, count);
}

template <class It, class Less = std::less<>>
void inplace_merge(device_call& call, It first, It second, It last, const Less& order = {}) {
  using element = value_t<It>;
  const std::size_t middle = parallel::length(call, first, second);
  const std::size_t count = middle + parallel::length(call, second, last);
  if (middle == 0 || middle == count)
    return;
  const single_merge merger(call, middle, count);
  element* spare = call.scratch<element>(count);
  call.run(merger.needs(), [=, elements = parallel::changing(call, first, count),
                            less = parallel::travel(order)](team& team) {
    team.each(count,
              [&](std::size_t i) { ::new (static_cast<void*>(spare + i)) element(std::move(elements[i])); });
    merger.run(
        team, [&](std::size_t j, std::size_t i) { return less(spare[j], spare[i]); },
        [&](std::size_t position, std::size_t i) { parallel::move_out(spare[i], elements[position]); });
  });
}

} // namespace kernelc::detail::parallel
