// The cores, at lengths around the ends of their warps, tiles and groups of tiles. The macro makes the CPU device run
// the code that a GPU does. On a GPU the lengths go on into the millions, and more types take part.
// RUN: %kernelc -DKERNELC_DETAIL_ALWAYS_IN_BLOCKS %if bundle %{ -O2 -DMORE_TYPES %} %s -o %t
// RUN: %run %t
// RUN: %gpu %t long
#include "Inputs/compare.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace parallel = kernelc::detail::parallel;

bool is_long = false;

/// Lengths around the end of a warp's share and of a tile, and one of more than a group of 32 tiles.
std::vector<std::size_t> lengths_for(std::size_t tile) {
  std::vector<std::size_t> lengths = {0,        1,    33,       tile / 8,    tile / 8 + 1,
                                      tile - 1, tile, tile + 1, 2 * tile + 5};
  if (is_long)
    lengths.insert(lengths.end(), {32 * tile, 32 * tile + 1, 65 * tile - 1});
  return lengths;
}

/// A map x -> scale * x + shift. Composing them is associative, and does not commute.
struct affine {
  std::uint32_t scale;
  std::uint32_t shift;
  bool operator==(const affine&) const = default;
};
constexpr auto compose = [](affine a, affine b) {
  return affine{a.scale * b.scale, a.shift * b.scale + b.shift};
};
affine make_affine(std::uint64_t bits) {
  return {static_cast<std::uint32_t>(bits) | 1, static_cast<std::uint32_t>(bits >> 20)};
}

template <std::size_t Bytes>
struct record {
  std::uint16_t key;
  std::array<std::uint16_t, Bytes / 2 - 1> rest;
  bool operator==(const record&) const = default;
};

void test_scans() {
  auto lengths = lengths_for(parallel::scan_items<affine> * parallel::block_threads);
  lengths.push_back((is_long ? 2000 : 66) * parallel::scan_items<affine> * parallel::block_threads);
  for (const std::size_t size : lengths) {
    const auto input = random_elements(size, ~0ULL, make_affine);
    const affine filler = {3, 4};
    SAME_RESULT(std::inclusive_scan(par..., ALL(v), v.begin(), compose));
    SAME_RESULT(std::exclusive_scan(par..., ALL(v), out.begin(), filler, compose));
    CHECK(std::reduce(gpu::par, ALL(input), filler, compose) == std::accumulate(ALL(input), filler, compose));
  }
}

template <class T>
void test_selections() {
  for (const std::size_t size : lengths_for(parallel::selection<T>::tile_size))
    for (const std::uint64_t distinct : {2, 300}) {
      const auto input =
          random_elements(size, distinct, [](std::uint64_t number) { return static_cast<T>(number); });
      const T filler = 77;
      SAME_RESULT(std::unique_copy(par..., ALL(v), out.begin()));
      SAME_RESULT(std::stable_partition(par..., ALL(v), [](T a) { return a == 1; }));
      SAME_RESULT(std::minmax_element(par..., ALL(v)));
    }
}

template <class Key, class... Order>
void test_radix_sort(Order... order) {
  for (const std::size_t size : lengths_for(parallel::radix_sort<Key, false, parallel::no_value>::tile_size))
    // With few distinct keys, the passes over the bytes in which they all agree are skipped.
    for (const std::uint64_t distinct : {200ULL, ~0ULL}) {
      const auto input = random_elements(size, distinct, [](std::uint64_t bits) {
        if constexpr (std::is_floating_point_v<Key>) {
          constexpr Key special[] = {0.0, -0.0, std::numeric_limits<Key>::infinity(),
                                     std::numeric_limits<Key>::denorm_min()};
          const Key magnitude =
              bits % 8 < 4 ? special[bits % 8] : std::ldexp(Key(bits >> 40), int(bits % 61) - 40);
          return bits & 8 ? magnitude : -magnitude;
        } else {
          return static_cast<Key>(bits);
        }
      });
      const Key filler = 0;
      SAME_EFFECT(std::stable_sort(par..., ALL(v), order...));
    }
}

template <std::size_t Bytes>
void test_merge_sort() {
  auto lengths = lengths_for(parallel::merge_tile<record<Bytes>>::size);
  lengths.push_back(5 * parallel::merge_tile<record<Bytes>>::size + 3);
  for (const std::size_t size : lengths) {
    const auto input = random_elements(size, ~0ULL, [](std::uint64_t bits) {
      record<Bytes> made{static_cast<std::uint16_t>(bits % 500), {}};
      made.rest.fill(static_cast<std::uint16_t>(bits >> 32));
      return made;
    });
    const record<Bytes> filler{};
    SAME_EFFECT(std::stable_sort(par..., ALL(v), [](const auto& a, const auto& b) { return a.key < b.key; }));
  }
}

void test_by_key() {
  auto lengths = lengths_for(parallel::radix_sort<short, false, affine>::tile_size);
  for (const std::size_t size :
       lengths_for(parallel::run_tile<parallel::array_view<short, parallel::use::read>, affine>::size))
    lengths.push_back(size);
  for (const std::size_t size : lengths) {
    // Some runs are longer than a tile, and some a single element.
    auto keys = random_elements(size, 4000,
                                [](std::uint64_t n) { return static_cast<short>(n < 2000 ? -1 : n - 3000); });
    auto values = random_elements(size, ~0ULL, make_affine);
    std::vector<std::pair<short, affine>> expected;
    for (std::size_t i = 0; i < size; ++i)
      expected.emplace_back(keys[i], values[i]);
    std::ranges::stable_sort(expected, {}, &std::pair<short, affine>::first);
    gpu::sort_by_key(keys, values);
    for (std::size_t i = 0; i < size; ++i)
      CHECK(expected[i] == std::pair(keys[i], values[i]));

    std::vector<short> run_keys;
    std::vector<affine> totals;
    for (const auto& [key, value] : expected) {
      if (run_keys.empty() || run_keys.back() != key) {
        run_keys.push_back(key);
        totals.push_back({1, 0});
      }
      totals.back() = compose(totals.back(), value);
    }
    std::vector<short> got_keys(run_keys.size());
    std::vector<affine> got_totals(totals.size());
    CHECK_EQ(gpu::reduce_by_key(keys, values, got_keys, got_totals, compose), totals.size());
    CHECK(got_keys == run_keys && got_totals == totals);
    if (size == 33) {
      got_totals.pop_back();
      CHECK_THROWS(gpu::error, "too short", gpu::reduce_by_key(keys, values, got_keys, got_totals, compose));
      values.pop_back();
      CHECK_THROWS(gpu::error, "fewer values than keys", gpu::sort_by_key(keys, values));
    }
  }
}

/// Sums of floats depend on their grouping, which must not depend on timing.
void test_repeating() {
  const auto input = random_elements(is_long ? 20'000'000 : 30'000, 1 << 24,
                                     [](std::uint64_t n) { return 1 / (1.0F + n) - 1e-6F; });
  const float sum = std::reduce(gpu::par, ALL(input));
  CHECK_NEAR(sum, std::accumulate(ALL(input), 0.0), 1e-3);
  std::vector<float> first(input.size());
  std::vector<float> again(input.size());
  std::inclusive_scan(gpu::par, ALL(input), first.begin());
  CHECK_NEAR(first.back(), sum, 1e-3);
  for (int round = 0; round < 3; ++round) {
    std::inclusive_scan(gpu::par, ALL(input), again.begin());
    CHECK(identical(first, again) && std::reduce(gpu::par, ALL(input)) == sum);
  }
}

/// A NaN makes `<` no strict weak order. The numbers are still sorted among themselves, and none is lost.
void test_nans() {
  auto v = random_elements(9000, 100,
                           [](std::uint64_t n) { return n < 10 ? std::copysign(NAN, n - 5.0F) : n - 50.0F; });
  auto numbers = v;
  std::erase_if(numbers, [](float x) { return std::isnan(x); });
  std::ranges::sort(numbers, std::greater<>());
  std::stable_sort(gpu::par, ALL(v), std::greater<>());
  CHECK_EQ(std::erase_if(v, [](float x) { return std::isnan(x); }), 9000 - numbers.size());
  CHECK(v == numbers);
}

int main(int argc, char**) {
  is_long = argc > 1;
  test_scans();
  test_selections<int>();
  test_radix_sort<float>(std::greater<>());
  test_merge_sort<16>();
  test_by_key();
  test_repeating();
  test_nans();
#ifdef MORE_TYPES
  test_selections<char>();
  test_selections<double>();
  test_radix_sort<signed char>();
  test_radix_sort<unsigned>();
  test_radix_sort<long>(std::greater<>());
  test_radix_sort<double>();
  test_merge_sort<6>();
  test_merge_sort<64>();
  test_merge_sort<100>();
#endif
}
