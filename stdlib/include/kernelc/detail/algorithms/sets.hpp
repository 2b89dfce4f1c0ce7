// The operations on sorted ranges. The n-th of some equal elements in one range is matched by the n-th of
// them in the other, if there is one. Each operation selects by that from the two ranges' merge.
#pragma once

#include <kernelc/detail/algorithms/filtering.hpp>
#include <kernelc/detail/algorithms/merge_sort.hpp>

namespace kernelc::detail::parallel {

/// Whether `own[i]` has a match among the `count` elements of `other`, of which the first `start` are less.
[[gnu::always_inline]] inline bool is_matched(const auto& own, std::size_t i, const auto& other,
                                              std::size_t start, std::size_t count, const auto& less) {
  if (start >= count || less(own[i], other[start]))
    return false;
  // Elements are compared only across the ranges, so `other[start]` stands for the equal ones.
  std::size_t first_equal = i;
  KERNELC_DETAIL_NO_UNROLL
  for (std::size_t low = 0; low < first_equal;) {
    const std::size_t probe = first_equal == i ? i - 1 : low + (first_equal - low) / 2;
    if (less(own[probe], other[start]))
      low = probe + 1;
    else
      first_equal = probe;
  }
  const std::size_t match = start + (i - first_equal);
  return match < count && !less(own[i], other[match]);
}

/// How many of the first `count` elements of `view` are less than `value`.
[[gnu::always_inline]] inline std::size_t count_less(const auto& view, std::size_t count, auto&& value,
                                                     const auto& less) {
  std::size_t low = 0;
  KERNELC_DETAIL_NO_UNROLL
  while (low < count) {
    const std::size_t probe = low + (count - low) / 2;
    if (less(view[probe], value))
      low = probe + 1;
    else
      count = probe;
  }
  return low;
}

template <class It, class Other, class Less = std::less<>>
bool includes(device_call& call, It first, It last, Other other, Other other_last, const Less& order = {}) {
  const std::size_t count = parallel::length(call, first, last);
  const std::size_t wanted = parallel::length(call, other, other_last);
  if (wanted > count)
    return false;
  return wanted ==
         parallel::find_first(
             call, wanted,
             [all = parallel::reading(call, first, count), part = parallel::reading(call, other, wanted),
              count, less = parallel::travel(order)](std::size_t i) {
               return !parallel::is_matched(part, i, all, parallel::count_less(all, count, part[i], less),
                                            count, less);
             });
}

/// Which elements an operation keeps.
struct set_rule {
  bool matched_left;
  bool lone_left;
  bool lone_right;
};

/// An element of the merge.
struct merged_index {
  std::size_t index : 63;
  std::size_t is_kept : 1;
};

template <set_rule Rule, class It, class Other, class Out>
Out combine_sets(device_call& call, It first, It last, Other other, Other other_last, Out out,
                 const auto& order) {
  const std::size_t middle = parallel::length(call, first, last);
  const std::size_t right_count = parallel::length(call, other, other_last);
  const std::size_t count = middle + right_count;
  if (count == 0)
    return out;
  using element = std::conditional_t<!Rule.lone_right || std::is_same_v<value_t<It>, value_t<Other>>,
                                     value_t<It>, value_t<Out>>;
  const bool comes_from_device =
      parallel::is_on_device(first) || (Rule.lone_right && parallel::is_on_device(other));
  const selected_output<element, Out> output(call, out, Rule.lone_right ? count : middle, comes_from_device);
  const auto left = parallel::reading(call, first, middle);
  const auto right = parallel::reading(call, other, right_count);
  const single_merge merger(call, middle, count);
  merged_index* merged = call.scratch<merged_index>(count);
  const selection<std::size_t, true> selector(call, count);
  std::size_t kept = 0;
  const team_needs needs = {.threads = merger.needs().threads, .shared_bytes = selector.needs().shared_bytes};
  call.run(needs, [=, &kept, to = output.on_device(), less = parallel::travel(order)](team& team) {
    auto keeps = [&](std::size_t position, std::size_t i) {
      // What the merge has taken from the right before an element of the left is less than that.
      if (i < middle)
        return Rule.matched_left == Rule.lone_left ||
               parallel::is_matched(left, i, right, position - i, right_count, less) == Rule.matched_left;
      const std::size_t j = i - middle;
      return Rule.lone_right &&
             !parallel::is_matched(right, j, left,
                                   parallel::count_less(left, least(position - j, middle), right[j], less),
                                   middle, less);
    };
    merger.run(
        team, [&](std::size_t j, std::size_t i) { return less(right[j - middle], left[i]); },
        [&](std::size_t position, std::size_t i) { merged[position] = {i, keeps(position, i)}; });
    selector.run(
        team, kept, [&](std::size_t position) { return merged[position].is_kept != 0; },
        [&](std::size_t position) -> std::size_t { return merged[position].index; },
        [&](std::size_t rank, std::size_t i) {
          if (i < middle)
            to.put(rank, i, left[i]);
          else if constexpr (Rule.lone_right)
            to.put(rank, i, right[i - middle]);
        });
  });
  return output.deliver(call, kept, [&](auto position, std::size_t i) {
    if (i < middle)
      *position = *parallel::advanced(first, i);
    else if constexpr (Rule.lone_right)
      *position = *parallel::advanced(other, i - middle);
  });
}

template <class It, class Other, class Out, class Less = std::less<>>
Out set_union(device_call& call, It first, It last, Other other, Other other_last, Out out,
              const Less& order = {}) {
  constexpr set_rule rule = {.matched_left = true, .lone_left = true, .lone_right = true};
  return parallel::combine_sets<rule>(call, first, last, other, other_last, out, order);
}

template <class It, class Other, class Out, class Less = std::less<>>
Out set_intersection(device_call& call, It first, It last, Other other, Other other_last, Out out,
                     const Less& order = {}) {
  constexpr set_rule rule = {.matched_left = true, .lone_left = false, .lone_right = false};
  return parallel::combine_sets<rule>(call, first, last, other, other_last, out, order);
}

template <class It, class Other, class Out, class Less = std::less<>>
Out set_difference(device_call& call, It first, It last, Other other, Other other_last, Out out,
                   const Less& order = {}) {
  constexpr set_rule rule = {.matched_left = false, .lone_left = true, .lone_right = false};
  return parallel::combine_sets<rule>(call, first, last, other, other_last, out, order);
}

template <class It, class Other, class Out, class Less = std::less<>>
Out set_symmetric_difference(device_call& call, It first, It last, Other other, Other other_last, Out out,
                             const Less& order = {}) {
  constexpr set_rule rule = {.matched_left = false, .lone_left = true, .lone_right = true};
  return parallel::combine_sets<rule>(call, first, last, other, other_last, out, order);
}

} // namespace kernelc::detail::parallel
