// The algorithms that only read: searches, counts, comparisons and extrema.
#pragma once

#include <kernelc/detail/algorithms/elementwise.hpp>
#include <kernelc/detail/algorithms/orders.hpp>
#include <kernelc/detail/algorithms/reduce.hpp>

#include <utility>

namespace kernelc::detail::parallel {

/// The index of the first element for which `condition` is `Wanted`, or `count`.
template <bool Wanted, class It>
std::size_t find_index(device_call& call, It first, std::size_t count, const auto& condition) {
  return parallel::find_first(
      call, count,
      [elements = parallel::reading(call, first, count), holds = parallel::travel(condition)](std::size_t i) {
        return static_cast<bool>(holds(elements[i])) == Wanted;
      });
}

template <class It>
It find_if(device_call& call, It first, It last, const auto& condition) {
  return parallel::advanced(
      first, parallel::find_index<true>(call, first, parallel::length(call, first, last), condition));
}

template <class It>
It find_if_not(device_call& call, It first, It last, const auto& condition) {
  return parallel::advanced(
      first, parallel::find_index<false>(call, first, parallel::length(call, first, last), condition));
}

template <class It>
It find(device_call& call, It first, It last, const auto& value) {
  return parallel::find_if(call, first, last, parallel::equal_to(value));
}

template <class It>
bool all_of(device_call& call, It first, It last, const auto& condition) {
  return parallel::find_if_not(call, first, last, condition) == last;
}

template <class It>
bool none_of(device_call& call, It first, It last, const auto& condition) {
  return parallel::find_if(call, first, last, condition) == last;
}

template <class It>
bool any_of(device_call& call, It first, It last, const auto& condition) {
  return !parallel::none_of(call, first, last, condition);
}

/// The first element that stands in `relation` to the one at `partner(i)`, of those from the second on.
template <class It>
std::size_t find_after_first(device_call& call, It first, std::size_t count, auto partner, auto relation) {
  if (count == 0)
    return 0;
  return 1 + parallel::find_first(
                 call, count - 1,
                 [elements = parallel::reading(call, first, count), partner, relation](std::size_t i) {
                   return static_cast<bool>(relation(elements[partner(i + 1)], elements[i + 1]));
                 });
}

struct previous_index {
  std::size_t operator()(std::size_t i) const { return i - 1; }
};

template <class It, class Equal = std::equal_to<>>
It adjacent_find(device_call& call, It first, It last, const Equal& equal = {}) {
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t second =
      parallel::find_after_first(call, first, count, previous_index{}, parallel::travel(equal));
  return second == count ? last : parallel::advanced(first, second - 1);
}

template <class It, class Less = std::less<>>
It is_sorted_until(device_call& call, It first, It last, const Less& order = {}) {
  auto descends = [less = parallel::travel(order)](auto&& before, auto&& element) {
    return less(element, before);
  };
  return parallel::advanced(first,
                            parallel::find_after_first(call, first, parallel::length(call, first, last),
                                                       previous_index{}, descends));
}

template <class It, class Less = std::less<>>
bool is_sorted(device_call& call, It first, It last, const Less& order = {}) {
  return parallel::is_sorted_until(call, first, last, order) == last;
}

template <class It, class Less = std::less<>>
It is_heap_until(device_call& call, It first, It last, const Less& order = {}) {
  auto parent = [](std::size_t i) { return (i - 1) / 2; };
  return parallel::advanced(first,
                            parallel::find_after_first(call, first, parallel::length(call, first, last),
                                                       parent, parallel::travel(order)));
}

template <class It, class Less = std::less<>>
bool is_heap(device_call& call, It first, It last, const Less& order = {}) {
  return parallel::is_heap_until(call, first, last, order) == last;
}

template <class It>
bool is_partitioned(device_call& call, It first, It last, const auto& condition) {
  const std::size_t count = parallel::length(call, first, last);
  auto resumes = [holds = parallel::travel(condition)](auto&& before, auto&& element) {
    return !holds(before) && holds(element);
  };
  return parallel::find_after_first(call, first, count, previous_index{}, resumes) == count;
}

template <class It, class Other>
std::pair<It, Other> mismatch_n(device_call& call, It first, Other other, std::size_t count,
                                const auto& equality) {
  const std::size_t index = parallel::find_first(
      call, count,
      [left = parallel::reading(call, first, count), right = parallel::reading(call, other, count),
       equal = parallel::travel(equality)](std::size_t i) { return !equal(left[i], right[i]); });
  return {parallel::advanced(first, index), parallel::advanced(other, index)};
}

template <class It, class Other, class Equal = std::equal_to<>>
  requires(!std::is_same_v<Other, Equal>)
std::pair<It, Other> mismatch(device_call& call, It first, It last, Other other, const Equal& equal = {}) {
  return parallel::mismatch_n(call, first, other, parallel::length(call, first, last), equal);
}

template <class It, class Other, class Equal = std::equal_to<>>
std::pair<It, Other> mismatch(device_call& call, It first, It last, Other other, Other other_last,
                              const Equal& equal = {}) {
  return parallel::mismatch_n(
      call, first, other,
      least(parallel::length(call, first, last), parallel::length(call, other, other_last)), equal);
}

template <class It, class Other, class Equal = std::equal_to<>>
  requires(!std::is_same_v<Other, Equal>)
bool equal(device_call& call, It first, It last, Other other, const Equal& equal = {}) {
  return parallel::mismatch(call, first, last, other, equal).first == last;
}

template <class It, class Other, class Equal = std::equal_to<>>
bool equal(device_call& call, It first, It last, Other other, Other other_last, const Equal& equal = {}) {
  return parallel::length(call, first, last) == parallel::length(call, other, other_last) &&
         parallel::equal(call, first, last, other, equal);
}

/// Each pair gives two questions in turn: whether the left is less, and whether the right is.
template <class It, class Other, class Less = std::less<>>
bool lexicographical_compare(device_call& call, It first, It last, Other other, Other other_last,
                             const Less& order = {}) {
  const std::size_t left_count = parallel::length(call, first, last);
  const std::size_t right_count = parallel::length(call, other, other_last);
  const std::size_t count = least(left_count, right_count);
  const std::size_t question = parallel::find_first(
      call, 2 * count,
      [left = parallel::reading(call, first, count), right = parallel::reading(call, other, count),
       less = parallel::travel(order)](std::size_t i) {
        return i % 2 == 0 ? static_cast<bool>(less(left[i / 2], right[i / 2]))
                          : static_cast<bool>(less(right[i / 2], left[i / 2]));
      });
  return question == 2 * count ? left_count < right_count : question % 2 == 0;
}

template <class It, class Other, class Equal = std::equal_to<>>
It find_first_of(device_call& call, It first, It last, Other other, Other other_last,
                 const Equal& equality = {}) {
  const std::size_t count = parallel::length(call, other, other_last);
  return parallel::find_if(call, first, last,
                           [wanted = parallel::reading(call, other, count), count,
                            equal = parallel::travel(equality)](auto&& element) {
                             KERNELC_DETAIL_NO_UNROLL
                             for (std::size_t k = 0; k < count; ++k)
                               if (equal(element, wanted[k]))
                                 return true;
                             return false;
                           });
}

template <bool FindsLast, class It, class Other>
It find_sequence(device_call& call, It first, It last, Other other, Other other_last, const auto& equality) {
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t size = parallel::length(call, other, other_last);
  if (size == 0 || size > count)
    return size == 0 && !FindsLast ? first : last;
  const std::size_t starts = count - size + 1;
  auto start_of = [starts](std::size_t i) { return FindsLast ? starts - 1 - i : i; };
  const std::size_t found = parallel::find_first(
      call, starts,
      [elements = parallel::reading(call, first, count), wanted = parallel::reading(call, other, size), size,
       start_of, equal = parallel::travel(equality)](std::size_t i) {
        KERNELC_DETAIL_NO_UNROLL
        for (std::size_t k = 0; k < size; ++k)
          if (!equal(elements[start_of(i) + k], wanted[k]))
            return false;
        return true;
      });
  return found == starts ? last : parallel::advanced(first, start_of(found));
}

template <class It, class Other, class Equal = std::equal_to<>>
It search(device_call& call, It first, It last, Other other, Other other_last, const Equal& equal = {}) {
  return parallel::find_sequence<false>(call, first, last, other, other_last, equal);
}

template <class It, class Other, class Equal = std::equal_to<>>
It find_end(device_call& call, It first, It last, Other other, Other other_last, const Equal& equal = {}) {
  return parallel::find_sequence<true>(call, first, last, other, other_last, equal);
}

template <class It, class Size, class Equal = std::equal_to<>>
It search_n(device_call& call, It first, It last, Size wanted, const auto& value,
            const Equal& equality = {}) {
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t size = parallel::length_from(wanted);
  if (size == 0 || size > count)
    return size == 0 ? first : last;
  const std::size_t starts = count - size + 1;
  const std::size_t found = parallel::find_first(call, starts,
                                                 [elements = parallel::reading(call, first, count), size,
                                                  &value, equal = parallel::travel(equality)](std::size_t i) {
                                                   // Only the start of a run is followed, which keeps the
                                                   // work linear.
                                                   if (i != 0 && equal(elements[i - 1], value))
                                                     return false;
                                                   KERNELC_DETAIL_NO_UNROLL
                                                   for (std::size_t k = 0; k < size; ++k)
                                                     if (!equal(elements[i + k], value))
                                                       return false;
                                                   return true;
                                                 });
  return found == starts ? last : parallel::advanced(first, found);
}

template <class It>
difference_t<It> count_if(device_call& call, It first, It last, const auto& condition) {
  const std::size_t count = parallel::length(call, first, last);
  std::size_t result = 0;
  if (count != 0)
    parallel::reduce_in_any_order(
        call, count, [] { return std::size_t{0}; }, adding(),
        [elements = parallel::reading(call, first, count), holds = parallel::travel(condition)](
            std::size_t i) { return static_cast<bool>(holds(elements[i])); },
        [&result](std::size_t total) { result = total; });
  return static_cast<difference_t<It>>(result);
}

template <class It>
difference_t<It> count(device_call& call, It first, It last, const auto& value) {
  return parallel::count_if(call, first, last, parallel::equal_to(value));
}

/// An element that may be the extreme one. A comparison of the user's gets the element itself, whose address
/// it may use. Any other gets a copy, which is faster.
template <class View, class Less>
struct candidate {
  using value_type = typename View::value_type;
  using holder = std::conditional_t<ascends<Less, value_type> || descends<Less, value_type>, fetched<View>,
                                    by_index<View>>;
  holder element;
  std::size_t index;

  [[gnu::always_inline]] static candidate at(const View& view, std::size_t i) {
    return {holder::at(view, i), i};
  }
};

enum class extreme { first_least, first_greatest, last_greatest };

/// Equal elements are told apart by their indices, so this commutes.
template <extreme Wanted, class Candidate>
[[gnu::always_inline]] inline Candidate better_of(Candidate& a, Candidate& b, const auto& view,
                                                  const auto& less, bool b_is_later) {
  const bool b_wins_ties = (b_is_later || b.index > a.index) == (Wanted == extreme::last_greatest);
  auto beats = [&](Candidate& one_side, Candidate& other_side) -> bool {
    return static_cast<bool>(Wanted == extreme::first_least
                                 ? less(one_side.element.get(view), other_side.element.get(view))
                                 : less(other_side.element.get(view), one_side.element.get(view)));
  };
  return beats(b, a) || (b_wins_ties && !beats(a, b)) ? b : a;
}

/// Each thread starts from the first element. As in a sequential loop, a NaN is then found only there.
template <extreme Wanted, class It, class Less>
It find_extreme(device_call& call, It first, It last, const Less& order) {
  const std::size_t count = parallel::length(call, first, last);
  if (count < 2)
    return first;
  const auto elements = parallel::reading(call, first, count);
  using best = candidate<std::remove_const_t<decltype(elements)>, Less>;
  std::size_t index = 0;
  parallel::reduce_in_any_order(
      call, count, [elements] { return best::at(elements, 0); },
      [elements, less = parallel::travel(order)](best& a, best& b, bool b_is_later) {
        return parallel::better_of<Wanted>(a, b, elements, less, b_is_later);
      },
      [elements](std::size_t i) { return best::at(elements, i); },
      [&index](best& found) { index = found.index; });
  return parallel::advanced(first, index);
}

template <class It, class Less = std::less<>>
It min_element(device_call& call, It first, It last, const Less& order = {}) {
  return parallel::find_extreme<extreme::first_least>(call, first, last, order);
}

template <class It, class Less = std::less<>>
It max_element(device_call& call, It first, It last, const Less& order = {}) {
  return parallel::find_extreme<extreme::first_greatest>(call, first, last, order);
}

template <class It, class Less = std::less<>>
std::pair<It, It> minmax_element(device_call& call, It first, It last, const Less& order = {}) {
  const std::size_t count = parallel::length(call, first, last);
  if (count < 2)
    return {first, first};
  const auto elements = parallel::reading(call, first, count);
  using best = candidate<std::remove_const_t<decltype(elements)>, Less>;
  struct bounds {
    best low;
    best high;
  };
  auto only = [elements](std::size_t i) { return bounds{best::at(elements, i), best::at(elements, i)}; };
  std::size_t indices[2] = {};
  parallel::reduce_in_any_order(
      call, count, [only] { return only(0); },
      [elements, less = parallel::travel(order)](bounds& a, bounds& b, bool b_is_later) {
        return bounds{
            parallel::better_of<extreme::first_least>(a.low, b.low, elements, less, b_is_later),
            parallel::better_of<extreme::last_greatest>(a.high, b.high, elements, less, b_is_later)};
      },
      only,
      [&indices](bounds& found) {
        indices[0] = found.low.index;
        indices[1] = found.high.index;
      });
  return {parallel::advanced(first, indices[0]), parallel::advanced(first, indices[1])};
}

} // namespace kernelc::detail::parallel
