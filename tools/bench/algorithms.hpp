// The inputs, checks and timing that algorithms.cpp and its twin algorithms.cu share. Each gives a `Library`
// whose functions return when their results are there.
#pragma once

#include "platform.hpp"

#include <numeric>
#include <utility>

namespace bench {

struct record {
  std::uint32_t group;
  float weight;
  std::uint64_t id;
};

struct by_group_and_weight {
  HELPER bool operator()(const record& a, const record& b) const {
    return a.group < b.group || (a.group == b.group && a.weight < b.weight);
  }
};

struct is_even {
  HELPER bool operator()(int x) const { return x % 2 == 0; }
};

struct is_heavy {
  HELPER bool operator()(const record& sale) const { return sale.weight >= 0.5F; }
};

inline std::uint64_t scrambled(std::uint64_t i) {
  i = (i + 1) * 0x9e3779b97f4a7c15U;
  i = (i ^ i >> 32) * 0xd6e8feb86659fd93U;
  return i ^ i >> 32;
}

template <class Make>
auto generated(int log_count, Make make) {
  std::vector<decltype(make(0))> values(std::size_t{1} << (quick ? 14 : log_count));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = make(i);
  return values;
}

inline record random_record(std::size_t i) {
  return {static_cast<std::uint32_t>(scrambled(i) % 100'000),
          static_cast<float>(scrambled(i) >> 44) / (1 << 20), i};
}

/// Reports the median time of `work`, before each run of which `prepare` is not timed.
template <class Prepare, class Work>
void time_call(const std::string& name, Prepare prepare, Work work) {
  auto sample = [&] {
    prepare();
    synchronize();
    return seconds(work);
  };
  warm_up(0.05, sample);
  report(name, median(15, sample));
}

template <class T, class Less, class Digest, class Sort>
void time_sort(const std::string& name, const std::vector<T>& input, Less less, Digest digest, Sort sort) {
  const std::size_t count = input.size();
  const device_array<T> original(input);
  device_array<T> sorted(count);
  time_call(
      name, [&] { enqueue_copy(sorted.data(), original.data(), count * sizeof(T)); },
      [&] { sort(sorted.data(), count); });
  const std::vector<T> result = download(sorted, count);
  std::uint64_t difference = 0;
  for (std::size_t i = 0; i < count; ++i)
    difference += scrambled(digest(result[i])) - scrambled(digest(input[i]));
  require(difference == 0 && std::is_sorted(result.begin(), result.end(), less), name);
}

template <class Library>
void time_sorts(Library& library) {
  auto itself = [](std::uint64_t key) { return key; };
  auto sort = [&](auto* keys, std::size_t count) { library.sort(keys, count); };
  const auto keys = generated(26, [](std::size_t i) { return static_cast<std::uint32_t>(scrambled(i)); });
  time_sort("sort_32", keys, std::less<>(), itself, sort);
  time_sort("sort_64", generated(26, scrambled), std::less<>(), itself, sort);
  time_sort(
      "sort_structs", generated(24, random_record), by_group_and_weight(),
      [](const record& r) { return r.id; },
      [&](record* records, std::size_t count) { library.sort(records, count, by_group_and_weight()); });

  const std::size_t count = keys.size();
  const device_array<std::uint32_t> original(keys);
  const device_array<std::uint32_t> indices(
      generated(26, [](std::size_t i) { return static_cast<std::uint32_t>(i); }));
  device_array<std::uint32_t> sorted(count);
  device_array<std::uint32_t> values(count);
  auto restore = [&] {
    enqueue_copy(sorted.data(), original.data(), count * sizeof(std::uint32_t));
    enqueue_copy(values.data(), indices.data(), count * sizeof(std::uint32_t));
  };
  time_call("sort_pairs", restore, [&] { library.sort_by_key(sorted.data(), values.data(), count); });
  const auto result = download(sorted, count);
  const auto order = download(values, count);
  bool is_right = true;
  for (std::size_t i = 1; i < count; ++i)
    is_right &= std::pair(result[i - 1], order[i - 1]) < std::pair(result[i], order[i]) &&
                result[i] == static_cast<std::uint32_t>(scrambled(order[i]));
  require(is_right, "sort_pairs");
}

template <class Library>
void time_passes(Library& library) {
  // Runs of equal neighbours are eight long on average.
  int key = 0;
  const auto input =
      generated(28, [&](std::size_t i) { return key = scrambled(i) % 8 == 0 ? (key + 3) % 5 - 2 : key; });
  const auto numbers =
      generated(28, [](std::size_t i) { return static_cast<int>(scrambled(i) % 2001) - 1000; });
  const std::size_t count = input.size();
  const device_array<int> keys(input);
  const device_array<int> values(numbers);
  device_array<int> out(count);
  device_array<int> totals(count);
  std::vector<int> expected(count);
  std::size_t size = count;
  auto check = [&](const char* name, const device_array<int>& result, std::vector<int>::iterator end) {
    const std::vector<int> got = download(result, size);
    require(std::equal(got.begin(), got.end(), expected.begin(), end), name);
  };
  auto nothing = [] {};

  time_call("scan", nothing, [&] { library.scan(values.data(), out.data(), count); });
  check("scan", out, std::inclusive_scan(numbers.begin(), numbers.end(), expected.begin()));
  time_call("copy_if", nothing, [&] { size = library.copy_if(values.data(), out.data(), count, is_even()); });
  check("copy_if", out, std::copy_if(numbers.begin(), numbers.end(), expected.begin(), is_even()));
  time_call("unique_copy", nothing, [&] { size = library.unique_copy(keys.data(), out.data(), count); });
  check("unique_copy", out, std::unique_copy(input.begin(), input.end(), expected.begin()));
  time_call("reduce_by_key", nothing, [&] {
    size = library.reduce_by_key(keys.data(), values.data(), out.data(), totals.data(), count);
  });
  auto end = expected.begin();
  for (std::size_t i = 0; i < count; ++i) {
    if (i == 0 || input[i] != input[i - 1])
      *end++ = 0;
    end[-1] += numbers[i];
  }
  check("reduce_by_key", totals, end);
  time_call("max_element", nothing, [&] { size = library.max_element(values.data(), count); });
  require(numbers.begin() + size == std::max_element(numbers.begin(), numbers.end()), "max_element");
}

/// From host vectors: the heavy records, sorted, and the total weight of each group.
template <class Library>
void time_job(Library& library) {
  const auto sales = generated(25, random_record);
  std::vector<std::uint32_t> groups(100'000);
  std::vector<double> totals(groups.size());
  std::size_t found = 0;
  auto job = [&] { found = library.job(sales, groups, totals); };
  job();
  report("job", median(5, [&] { return seconds(job); }));
  std::vector<double> expected(groups.size());
  for (const record& sale : sales)
    expected[sale.group] += is_heavy()(sale) ? sale.weight : 0;
  for (std::size_t i = 0; i < found; ++i)
    require(totals[i] == std::exchange(expected[groups[i]], 0), "job");
  require(std::count(expected.begin(), expected.end(), 0) == std::ssize(expected), "job");
}

/// With arguments, only the parts that they name.
template <class Library>
void time_algorithms(int argc, char** argv) {
  auto is_wanted = [&](const std::string& part) {
    return argc == 1 || std::count(argv + 1, argv + argc, part) != 0;
  };
  Library library;
  if (is_wanted("sorts"))
    time_sorts(library);
  if (is_wanted("passes"))
    time_passes(library);
  if (is_wanted("job"))
    time_job(library);
}

} // namespace bench
