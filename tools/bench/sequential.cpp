// The parallel algorithms on the CPU device, beside the sequential ones: on a buffer, and on a host vector.
#include "algorithms.hpp"

#include <kernelc/algorithm.hpp>

/// `work(first, last, policy...)` changes the elements in place.
template <class T, class Work>
void time_three_ways(const std::string& name, const std::vector<T>& input, Work work) {
  const std::size_t bytes = input.size() * sizeof(T);
  auto time = [&](const std::string& label, T* data, auto... policy) {
    bench::report(label, bench::median(7, [&] {
                    kernelc::mem_copy(data, input.data(), bytes);
                    return bench::seconds([&] { work(data, data + input.size(), policy...); });
                  }));
    std::vector<T> result(input.size());
    kernelc::mem_copy(result.data(), data, bytes);
    return result;
  };
  std::vector<T> on_host(input.size());
  kernelc::buffer<T> on_device(input.size());
  const std::vector<T> expected = time(name + ".sequential", on_host.data());
  bench::require(time(name + ".buffer", on_device.data(), kernelc::par) == expected, name);
  bench::require(time(name + ".vector", on_host.data(), kernelc::par) == expected, name);
}

struct entry {
  std::uint64_t key;
  std::uint64_t position;
  auto operator<=>(const entry&) const = default;
};

int main() {
  const auto numbers =
      bench::generated(22, [](std::size_t i) { return static_cast<std::uint32_t>(bench::scrambled(i)); });
  const auto entries =
      bench::generated(20, [](std::size_t i) { return entry{bench::scrambled(i) % 100'000, i}; });
  const auto sort = [](auto* first, auto* last, auto... policy) { std::sort(policy..., first, last); };
  time_three_ways("sort_32", numbers, sort);
  time_three_ways("sort_structs", entries, sort);
  time_three_ways(
      "scan", bench::generated(24, [](std::size_t i) { return static_cast<std::uint32_t>(i); }),
      [](auto* first, auto* last, auto... policy) { std::inclusive_scan(policy..., first, last, first); });
}
