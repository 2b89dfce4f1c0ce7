// Every overload that takes a policy agrees with the sequential one. -DSTRINGS, for use by hand, does so on strings.
// RUN: %kernelc %s -o %t
// RUN: %cpu %t
// RUN: %gpu %t
#include "Inputs/compare.hpp"

#ifdef STRINGS
using element = std::string;
/// Some fit in the string itself, and some do not.
element make(std::uint64_t number) { return std::to_string(number) + std::string(number % 3 * 12, 'x'); }
int key_of(const element& text) { return text.empty() ? 0 : text[0]; }
#else
using element = int;
element make(std::uint64_t number) { return static_cast<int>(number) - 20; }
int key_of(element number) { return number >> 2; }
#endif

// Calls that differ only in their name share kernels if they share these types. Each leaves many ties, which shows
// whether an algorithm is stable and which of equal elements it takes.
constexpr auto is_odd = [](const element& a) { return key_of(a) % 2 != 0; };
constexpr auto by_key = [](const element& a, const element& b) { return key_of(a) > key_of(b); };
constexpr auto same_key = [](const element& a, const element& b) { return key_of(a) == key_of(b); };
constexpr auto doubled = [](const element& a) { return a + a; };
/// Associative, but not commutative.
constexpr auto last_odd = [](const element& a, const element& b) { return is_odd(b) || !is_odd(a) ? b : a; };

const element filler = make(99'999);
const element some = make(7);

void test_elementwise(const std::vector<element>& input, std::ptrdiff_t part) {
  const auto size = std::ssize(input);
  SAME_EFFECT(std::for_each(par..., ALL(v), [](element& a) { a += a; }));
  SAME_RESULT(std::for_each_n(par..., v.begin(), part, [](element& a) { a += a; }));
  SAME_RESULT(std::transform(par..., ALL(v), out.begin(), doubled));
  SAME_RESULT(std::transform(par..., ALL(v), v.begin(), doubled));
  SAME_RESULT(std::transform(par..., ALL(v), out.begin(), out.begin(), last_odd));
  SAME_RESULT(std::copy(par..., ALL(v), out.begin() + 1));
  SAME_RESULT(std::copy_n(par..., v.begin(), part, out.begin()));
  SAME_RESULT(std::copy_n(par..., v.begin(), -part, out.begin()));
  SAME_EFFECT(result.note(std::move(par..., ALL(v), out.begin())), v.clear());
  SAME_EFFECT(std::fill(par..., v.begin() + part, v.end(), some));
  SAME_RESULT(std::fill_n(par..., v.begin(), part, some));
  const auto constant = [] { return some; };
  SAME_EFFECT(std::generate(par..., ALL(v), constant));
  SAME_RESULT(std::generate_n(par..., v.begin(), part, constant));
  SAME_EFFECT(std::replace(par..., ALL(v), some, filler));
  SAME_EFFECT(std::replace_if(par..., ALL(v), is_odd, filler));
  SAME_RESULT(std::replace_copy(par..., ALL(v), out.begin(), some, make(1)));
  SAME_RESULT(std::replace_copy_if(par..., ALL(v), out.begin(), is_odd, some));
  SAME_RESULT(std::swap_ranges(par..., ALL(v), out.begin()));
  SAME_EFFECT(std::reverse(par..., ALL(v)));
  SAME_RESULT(std::reverse_copy(par..., ALL(v), out.begin()));
  SAME_RESULT(std::rotate(par..., v.begin(), v.begin() + part, v.end()));
  SAME_RESULT(std::rotate_copy(par..., v.begin(), v.begin() + part, v.end(), out.begin()));
  SAME_EFFECT(result.note(std::shift_left(par..., ALL(v), part)), v.resize(size - part));
  SAME_EFFECT(result.note(std::shift_right(par..., ALL(v), part)), v.erase(v.begin(), v.begin() + part));
}

void test_searches(const std::vector<element>& input, std::ptrdiff_t part) {
  SAME_RESULT(std::all_of(par..., ALL(v), is_odd));
  SAME_RESULT(std::any_of(par..., ALL(v), is_odd));
  SAME_RESULT(std::none_of(par..., ALL(v), is_odd));
  SAME_RESULT(std::find(par..., ALL(v), some));
  SAME_RESULT(std::find(par..., ALL(v), filler));
  SAME_RESULT(std::find_if(par..., ALL(v), is_odd));
  SAME_RESULT(std::find_if_not(par..., ALL(v), is_odd));
  SAME_RESULT(std::count(par..., ALL(v), some));
  SAME_RESULT(std::count_if(par..., ALL(v), is_odd));
  SAME_RESULT(std::adjacent_find(par..., ALL(v)));
  SAME_RESULT(std::adjacent_find(par..., ALL(v), same_key));
  SAME_RESULT(std::min_element(par..., ALL(v)));
  SAME_RESULT(std::min_element(par..., ALL(v), by_key));
  SAME_RESULT(std::max_element(par..., ALL(v)));
  SAME_RESULT(std::max_element(par..., ALL(v), by_key));
  SAME_RESULT(std::minmax_element(par..., ALL(v)));
  SAME_RESULT(std::minmax_element(par..., ALL(v), by_key));

  for (const std::ptrdiff_t length : {0, 1, 3}) {
    std::vector<element> wanted(input.begin() + part,
                                input.begin() + std::min(part + length, std::ssize(input)));
    SAME_RESULT(std::search(par..., ALL(v), ALL(wanted)));
    SAME_RESULT(std::search(par..., ALL(v), ALL(wanted), same_key));
    SAME_RESULT(std::find_end(par..., ALL(v), ALL(wanted)));
    SAME_RESULT(std::find_end(par..., ALL(v), ALL(wanted), same_key));
    SAME_RESULT(std::find_first_of(par..., ALL(v), ALL(wanted)));
    SAME_RESULT(std::find_first_of(par..., ALL(v), ALL(wanted), same_key));
    SAME_RESULT(std::search_n(par..., ALL(v), length, some));
    SAME_RESULT(std::search_n(par..., ALL(v), length, some, same_key));
  }
}

/// Each of these looks for the first place where some property ends, so the input has it up to `part`.
void test_prefixes(const std::vector<element>& input, std::ptrdiff_t part) {
  const auto size = std::ssize(input);
  const auto copy_part = [&](auto& v, auto& out) { return std::copy_n(v.begin(), part, out.begin()); };
  SAME_RESULT((copy_part(v, out), std::mismatch(par..., ALL(v), out.begin())));
  SAME_RESULT((copy_part(v, out), std::mismatch(par..., ALL(v), out.begin(), same_key)));
  SAME_RESULT(std::mismatch(par..., ALL(v), out.begin(), copy_part(v, out)));
  SAME_RESULT(std::mismatch(par..., ALL(v), out.begin(), copy_part(v, out), same_key));
  SAME_RESULT((copy_part(v, out), std::equal(par..., ALL(v), out.begin())));
  SAME_RESULT((copy_part(v, out), std::equal(par..., ALL(v), out.begin(), same_key)));
  SAME_RESULT(std::equal(par..., ALL(v), out.begin(), copy_part(v, out)));
  SAME_RESULT(std::equal(par..., ALL(v), out.begin(), copy_part(v, out), same_key));
  for (const std::ptrdiff_t length : {part, size, size + 1}) {
    SAME_RESULT(
        (copy_part(v, out), std::lexicographical_compare(par..., ALL(v), out.begin(), out.begin() + length)));
    SAME_RESULT((copy_part(v, out),
                 std::lexicographical_compare(par..., ALL(v), out.begin(), out.begin() + length, by_key)));
  }
  const auto sort_part = [&](auto& v, auto... order) { std::sort(v.begin(), v.begin() + part, order...); };
  SAME_RESULT((sort_part(v), std::is_sorted(par..., ALL(v))));
  SAME_RESULT((sort_part(v), std::is_sorted_until(par..., ALL(v))));
  SAME_RESULT((sort_part(v, by_key), std::is_sorted(par..., ALL(v), by_key)));
  SAME_RESULT((sort_part(v, by_key), std::is_sorted_until(par..., ALL(v), by_key)));
  const auto heap_part = [&](auto& v, auto... order) {
    std::make_heap(v.begin(), v.begin() + part, order...);
  };
  SAME_RESULT((heap_part(v), std::is_heap(par..., ALL(v))));
  SAME_RESULT((heap_part(v), std::is_heap_until(par..., ALL(v))));
  SAME_RESULT((heap_part(v, by_key), std::is_heap(par..., ALL(v), by_key)));
  SAME_RESULT((heap_part(v, by_key), std::is_heap_until(par..., ALL(v), by_key)));
  SAME_RESULT(
      (std::partition(v.begin(), v.begin() + part, is_odd), std::is_partitioned(par..., ALL(v), is_odd)));
}

void test_filters(const std::vector<element>& input) {
  SAME_RESULT(std::copy_if(par..., ALL(v), out.begin(), is_odd));
  SAME_RESULT(std::remove_copy_if(par..., ALL(v), out.begin(), is_odd));
  SAME_RESULT(std::remove_copy(par..., ALL(v), out.begin(), some));
  SAME_RESULT(std::unique_copy(par..., ALL(v), out.begin()));
  SAME_RESULT(std::unique_copy(par..., ALL(v), out.begin(), same_key));
  SAME_RESULT(std::partition_copy(par..., ALL(v), out.begin(), out.begin() + std::ssize(v), is_odd));
  SAME_EFFECT(v.erase(std::remove(par..., ALL(v), some), v.end()));
  SAME_EFFECT(v.erase(std::remove_if(par..., ALL(v), is_odd), v.end()));
  SAME_EFFECT(v.erase(std::unique(par..., ALL(v)), v.end()));
  SAME_EFFECT(v.erase(std::unique(par..., ALL(v), same_key), v.end()));
  SAME_RESULT(std::stable_partition(par..., ALL(v), is_odd));
  SAME_EFFECT(auto middle = std::partition(par..., ALL(v), is_odd); std::sort(v.begin(), middle);
              std::sort(middle, v.end()));
}

void test_sorts(const std::vector<element>& input, std::ptrdiff_t part, auto... order) {
  // Where the standard leaves the order of some elements open, the sequential sort settles it afterwards.
  const auto settle = [&](auto& v, std::ptrdiff_t sorted) {
    CHECK(std::is_sorted(v.begin(), v.begin() + sorted, order...));
    std::sort(ALL(v));
  };
  const auto is_split = [&](auto& v) {
    return part == 0 || part == std::ssize(v) || [&](auto less) {
      return !less(*std::min_element(v.begin() + part, v.end(), less),
                   *std::max_element(v.begin(), v.begin() + part, less));
    }((std::less<>(), ..., order));
  };
  SAME_EFFECT(std::stable_sort(par..., ALL(v), order...));
  SAME_EFFECT(std::sort(par..., ALL(v), order...), settle(v, std::ssize(v)));
  SAME_EFFECT(std::partial_sort(par..., v.begin(), v.begin() + part, v.end(), order...), CHECK(is_split(v)),
              settle(v, part));
  SAME_EFFECT(std::nth_element(par..., v.begin(), v.begin() + part, v.end(), order...), CHECK(is_split(v)),
              settle(v, 0));
  SAME_EFFECT(auto end = std::partial_sort_copy(par..., ALL(v), out.begin(), out.begin() + part, order...);
              result.note(end);
              std::for_each(out.begin(), end, [](element& a) { a = make(key_of(a) + 20); }));
}

void test_sorted_ranges(std::vector<element> input, std::ptrdiff_t part, auto... order) {
  std::sort(input.begin(), input.begin() + part, order...);
  std::sort(input.begin() + part, input.end(), order...);
#define HALVES v.begin(), v.begin() + part, v.begin() + part, v.end()
  SAME_EFFECT(std::inplace_merge(par..., v.begin(), v.begin() + part, v.end(), order...));
  SAME_RESULT(std::merge(par..., HALVES, out.begin(), order...));
  SAME_RESULT(std::includes(par..., HALVES, order...));
  SAME_RESULT(std::set_union(par..., HALVES, out.begin(), order...));
  SAME_RESULT(std::set_intersection(par..., HALVES, out.begin(), order...));
  SAME_RESULT(std::set_difference(par..., HALVES, out.begin(), order...));
  SAME_RESULT(std::set_symmetric_difference(par..., HALVES, out.begin(), order...));
}

void test_numeric(const std::vector<element>& input) {
  const auto key = [](const element& a) { return key_of(a); };
  const auto product = [](const element& a, const element& b) { return key_of(a) * key_of(b); };
  SAME_RESULT(std::transform_reduce(par..., ALL(v), 5L, std::plus<>(), key));
  SAME_RESULT(std::transform_reduce(par..., ALL(v), out.begin(), 5L, std::plus<>(), product));
  // The sequential reduce may reorder its operands, so it is no reference for an operation that does not commute.
  CHECK(std::reduce(gpu::par, ALL(input), some, last_odd) == std::accumulate(ALL(input), some, last_odd));
  CHECK(std::reduce(gpu::par, ALL(input), some) == std::accumulate(ALL(input), some));
  CHECK(std::reduce(gpu::par, ALL(input)) == std::accumulate(ALL(input), element()));
  SAME_RESULT(std::inclusive_scan(par..., ALL(v), out.begin(), last_odd));
  SAME_RESULT(std::inclusive_scan(par..., ALL(v), v.begin(), last_odd, some));
  SAME_RESULT(std::exclusive_scan(par..., ALL(v), out.begin(), some, last_odd));
  SAME_RESULT(std::transform_inclusive_scan(par..., ALL(v), out.begin(), last_odd, doubled));
  SAME_RESULT(std::transform_inclusive_scan(par..., ALL(v), out.begin(), last_odd, doubled, some));
  SAME_RESULT(std::transform_exclusive_scan(par..., ALL(v), out.begin(), some, last_odd, doubled));
  SAME_RESULT(std::adjacent_difference(par..., ALL(v), v.begin(), last_odd));
  if (input.size() < 100 || std::is_arithmetic_v<element>) {
    SAME_RESULT(std::inclusive_scan(par..., ALL(v), out.begin()));
    SAME_RESULT(std::exclusive_scan(par..., ALL(v), out.begin(), some));
  }
#ifndef STRINGS
  SAME_RESULT(std::transform_reduce(par..., ALL(v), v.begin(), 5L));
  SAME_RESULT(std::adjacent_difference(par..., ALL(v), out.begin()));
#endif
}

/// Each of these makes objects in `out`, whose own are destroyed first.
void test_uninitialized(const std::vector<element>& input) {
  const auto size = std::ssize(input);
#define REMADE(...) SAME_EFFECT(result.note(std::destroy_n(par..., out.begin(), size)), __VA_ARGS__)
  REMADE(result.note(std::uninitialized_copy(par..., ALL(v), out.begin())));
  REMADE(result.note(std::uninitialized_copy_n(par..., v.begin(), size, out.begin())));
  REMADE(result.note(std::uninitialized_move(par..., ALL(v), out.begin())), v.clear());
  REMADE(result.note(std::uninitialized_move_n(par..., v.begin(), size, out.begin())), v.clear());
  REMADE(std::uninitialized_fill(par..., out.begin(), out.begin() + size, some));
  REMADE(result.note(std::uninitialized_fill_n(par..., out.begin(), size, some)));
  REMADE(std::uninitialized_value_construct(par..., out.begin(), out.begin() + size));
  REMADE(result.note(std::uninitialized_value_construct_n(par..., out.begin(), size)));
  REMADE(result.note(std::uninitialized_default_construct_n(par..., out.begin(), size)),
         std::fill(ALL(out), some));
  SAME_EFFECT(std::destroy(par..., ALL(v)), std::uninitialized_default_construct(par..., ALL(v)),
              std::fill(ALL(v), some));
}

int main() {
  for (const std::size_t size : {0, 1, 2, 3, 9, 33, 257, 2047, 2048, 2049, 4097, 8193, 20'001}) {
    for (const std::uint64_t distinct : {size + 1, std::size_t{24}}) {
      if (size > 3000 && !std::is_arithmetic_v<element>)
        return 0;
      const auto input = random_elements(size, distinct, make);
      const auto part = static_cast<std::ptrdiff_t>(distinct == 24 && size % 2 != 0 ? size - size / 50
                                                                                    : seeded() % (size + 1));
      test_elementwise(input, part);
      test_searches(input, part);
      test_prefixes(input, part);
      test_filters(input);
      test_sorts(input, part);
      test_sorts(input, part, by_key);
      test_sorted_ranges(input, part);
      test_sorted_ranges(input, part, by_key);
      test_numeric(input);
      test_uninitialized(input);
    }
  }
}
