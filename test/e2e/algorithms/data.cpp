// Elements that own memory, functions that capture containers, each kind of iterator, and what travels.
// NOT TRACKED: it checks that a host range goes up and comes back once.
// RUN: %kernelc %if bundle %{ -DPAST_32_BITS %} %s -o %t
// RUN: %run %t
#include "Inputs/compare.hpp"

#include <deque>
#include <map>
#include <memory>
#include <ranges>

std::string make_word(std::uint64_t number) {
  return std::to_string(number) + std::string(number % 3 * 12, 'x');
}

void test_strings() {
  std::map<char, int> rank;
  for (char digit = '0'; digit <= '9'; ++digit)
    rank[digit] = digit * 7 % 10;
  const auto by_rank = [&](const std::string& a, const std::string& b) {
    return rank.at(a[0]) < rank.at(b[0]);
  };
  const std::string filler = "an unused element of the output";
  for (const std::size_t size : {0, 1, 9, 2049, 5000}) {
    const auto input = random_elements(size, 300, make_word);
    SAME_EFFECT(std::stable_sort(par..., ALL(v), by_rank));
    SAME_RESULT(
        std::copy_if(par..., ALL(v), out.begin(), [&](const std::string& a) { return rank.at(a[0]) < 4; }));
    CHECK(std::reduce(gpu::par, ALL(input), filler) == std::accumulate(ALL(input), filler));

    std::vector<char> initials(size);
    std::ranges::transform(input, initials.begin(), [](const std::string& word) { return word[0]; });
    std::vector<char> keys(size);
    std::vector<std::string> joined(size);
    const std::size_t runs = gpu::reduce_by_key(initials, input, keys, joined);
    initials.erase(std::unique(ALL(initials)), initials.end());
    CHECK(std::ranges::equal(initials, std::span(keys).first(runs)));
    CHECK(std::accumulate(ALL(joined), filler) == std::accumulate(ALL(input), filler));
  }
}

void test_move_only() {
  std::vector<std::unique_ptr<int>> boxes;
  for (int i = 0; i < 3000; ++i)
    boxes.push_back(std::make_unique<int>(i));
  const int* const last = boxes.back().get();
  boxes.erase(std::remove_if(gpu::par, ALL(boxes), [](const auto& box) { return *box % 2 == 0; }),
              boxes.end());
  CHECK(boxes.size() == 1500 && *boxes[10] == 21 && boxes.back().get() == last);

  std::vector<std::unique_ptr<int>> taken(boxes.size());
  std::copy(gpu::par, std::make_move_iterator(boxes.rbegin()), std::make_move_iterator(boxes.rend()),
            taken.begin());
  CHECK(taken.front().get() == last && *taken.back() == 1 && boxes.front() == nullptr);
}

/// Like many that are written by hand, it has only the operations that its author needed.
template <class Reference>
struct counter {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = int;
  using difference_type = int;
  using pointer = const int*;
  using reference = Reference;
  mutable int number;

  Reference operator*() const { return number; }
  counter& operator++() { return *this += 1; }
  counter& operator+=(int distance) { return number += distance, *this; }
  int operator-(counter other) const { return number - other.number; }
  bool operator==(const counter&) const = default;
};

void test_iterators() {
  std::deque<int> chunks(1000);
  chunks.push_front(0);
  const auto numbers = std::views::iota(-1, 1000);
  std::transform(gpu::par, ALL(numbers), chunks.rbegin(), [](int i) { return 2 * i; });
  CHECK(chunks.front() == 1998 && chunks[700] == 598 && chunks.back() == -2);

  std::vector<bool> flags(1001);
  std::transform(gpu::par, chunks.cbegin() + 3, chunks.cend(), flags.begin() + 3,
                 [](int i) { return i % 3 == 0; });
  CHECK(!flags[0] && flags[3] && !flags[4] && std::ranges::count(flags, true) == 333);

  std::vector<int> squares(50);
  std::for_each(gpu::par, counter<const int&>{10}, counter<const int&>{50},
                [&](int i) { squares[i] = i * i; });
  CHECK(squares[9] == 0 && squares[10] == 100 && squares[49] == 49 * 49);
  std::copy(gpu::par, counter<int&>{3}, counter<int&>{9}, squares.begin());
  CHECK(squares[0] == 3 && squares[5] == 8);

  // An element that a capture also reaches is one object.
  std::for_each(gpu::par, ALL(squares),
                [first = squares.data()](int& element) { element = static_cast<int>(&element - first); });
  CHECK(std::ranges::equal(squares, std::views::iota(0, 50)));
}

int sum_around(const int& element) { return (&element)[-1] + (&element)[1]; }

/// A function that takes an element's address may step out of the range.
void test_neighbours() {
  std::vector<int> v = {1, 2, 3, 4, 5};
  std::vector<int> out(3);
  std::transform(gpu::par, v.begin() + 1, v.end() - 1, out.begin(),
                 [](const auto& x) { return sum_around(x); });
  CHECK(out == std::vector<int>{4, 6, 8});
  std::for_each(gpu::par, v.begin(), v.begin() + 2, [](int& x) { (&x)[3] = x; });
  CHECK(v == std::vector<int>{1, 2, 3, 1, 2});
  const auto by_next = [](const int& a, const int& b) { return (&a)[1] < (&b)[1]; };
  CHECK_EQ(std::min_element(gpu::par, v.begin(), v.end() - 1, by_next) - v.begin(), 2);
}

void test_transfers() {
  auto v = random_elements(300'000, ~0ULL, [](std::uint64_t bits) { return static_cast<int>(bits); });
  const std::size_t bytes = v.size() * sizeof(int);
  gpu::buffer<int> on_device(v);
  const auto moved_by_sorting = [](int* first, int* last) {
    const gpu::statistics before = gpu::stats();
    std::sort(gpu::par, first, last);
    return std::pair(gpu::stats().bytes_to_device - before.bytes_to_device,
                     gpu::stats().bytes_from_device - before.bytes_from_device);
  };
  CHECK(moved_by_sorting(v.data(), v.data() + v.size()) == std::pair(bytes, bytes));
  CHECK(moved_by_sorting(on_device.begin(), on_device.end()) == std::pair(0UL, 0UL));
  std::vector<int> sorted(v.size());
  gpu::mem_copy(sorted.data(), on_device.data(), bytes);
  CHECK(std::ranges::is_sorted(v) && v == sorted);
}

#ifdef PAST_32_BITS
void test_past_32_bits() {
  constexpr std::size_t count = (std::size_t{1} << 32) + 100'003;
  gpu::buffer<unsigned char> bytes(count);
  gpu::buffer<unsigned char> out(count);
  const auto indices = std::views::iota(0L, static_cast<long>(count));
  std::transform(gpu::par, ALL(indices), bytes.begin(),
                 [](long i) { return i == count - 2 ? 255 : i % 251; });
  CHECK_EQ(std::max_element(gpu::par, ALL(bytes)) - bytes.begin(), count - 2);
  CHECK_EQ(std::copy_if(gpu::par, ALL(bytes), out.begin(), [](int byte) { return byte != 255; }) -
               out.begin(),
           count - 1);
  std::inclusive_scan(gpu::par, ALL(bytes), out.begin(),
                      [](unsigned char a, unsigned char b) { return std::max(a, b); });
  CHECK_EQ(std::find(gpu::par, ALL(out), 255) - out.begin(), count - 2);
  const auto sum = std::reduce(gpu::par, ALL(bytes), 0L);
  std::sort(gpu::par, ALL(bytes));
  CHECK(std::is_sorted(gpu::par, ALL(bytes)) && std::reduce(gpu::par, ALL(bytes), 0L) == sum);
}
#endif

int main() {
  test_strings();
  test_move_only();
  test_iterators();
  test_neighbours();
  test_transfers();
#ifdef PAST_32_BITS
  test_past_32_bits();
#endif
}
