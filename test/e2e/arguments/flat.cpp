// Scalars, structs and arrays: conversions, direction, and memory that is reached twice.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <array>
#include <numeric>
#include <string_view>
#include <vector>

namespace gpu = kernelc;

namespace {

const gpu::config one_thread{.grid = 1, .block = 1};

template <class Work>
gpu::statistics cost_of(Work work) {
  const gpu::statistics before = gpu::stats();
  work();
  const gpu::statistics after = gpu::stats();
  return {after.bytes_to_device - before.bytes_to_device, after.bytes_from_device - before.bytes_from_device,
          after.transfers - before.transfers, after.launches - before.launches};
}

[[kernel]] void saxpy(float a, const std::vector<float>& x, std::vector<float>& y) {
  const std::size_t i = gpu::global_id();
  if (i < y.size())
    y[i] += a * x[i];
}

void only_what_changes_comes_back() {
  // The sizes take the three routes: mapped, staged and streamed.
  for (const std::size_t n : {0, 1024, 50'000, 1'000'000}) {
    std::vector<float> x(n, 1), y(n, 2);
    const float* storage = y.data();
    const gpu::statistics cost = cost_of([&] { gpu::launch(saxpy, gpu::cover(n), 3, x, y); });
    CHECK(y == std::vector<float>(n, 5) && y.data() == storage);
    CHECK_NEAR(cost.bytes_to_device, 8.0 * n, 1024);
    CHECK_NEAR(cost.bytes_from_device, is_tracked() && n >= 16384 ? 0 : 4.0 * n, 1024);
    gpu::launch(saxpy, gpu::cover(n), 1, y, y);
    CHECK(y == std::vector<float>(n, 10));
  }
}

[[kernel]] void copy_first(std::vector<int>& from, std::vector<int>& unused, std::span<int> to) {
  if (gpu::global_id() < to.size())
    to[gpu::global_id()] = from[0] + static_cast<int>(unused.size());
}

void direction_follows_the_code() {
  std::vector<int> from(100'000, 7), unused(500'000), to(300'000);
  gpu::statistics cost = cost_of([&] { gpu::launch(copy_first, gpu::cover(to.size()), from, unused, to); });
  CHECK(cost.bytes_to_device < 1'610'000 && cost.bytes_from_device == (is_tracked() ? 0 : 1'200'000));
  from[0] = 8;
  cost = cost_of([&] { gpu::launch(copy_first, gpu::cover(to.size()), from, unused, gpu::out(to)); });
  CHECK(cost.bytes_to_device < 410'000 && to == std::vector<int>(to.size(), 500'008));
}

[[kernel]] void chain(std::span<int> a, std::span<const int> b, int* within, const int* end) {
  a[2] = 100;
  a[0] = b[0];
  *within += static_cast<int>(end - within);
}

void overlapping_views_are_one_array() {
  std::array<int, 8> values{};
  gpu::launch(chain, one_thread, std::span(values).first(4), std::span(values).subspan(2), &values[3],
              values.data() + 8);
  CHECK(values == std::array{100, 0, 100, 5, 0, 0, 0, 0});
}

struct pair_of_pointers {
  const float* from;
  float* to;
};

struct large {
  int values[3000];
};

enum class colour : char { red, green };

[[kernel]] void mixed(pair_of_pointers p, float* device, const float* nothing, large table, colour tag,
                      __int128 wide, std::string_view text, long& sum) {
  p.to[1] = p.from[2] + device[0];
  sum = table.values[text.size() * 999] + (nothing == nullptr) + (tag == colour::green) + long(wide >> 100) +
        text[0];
}

void arguments_convert() {
  const std::vector<float> from{1, 2, 3};
  float to[2] = {};
  gpu::buffer<float> device(std::vector<float>{10});
  large table{};
  table.values[2997] = 1000;
  long sum = 0;
  // NOLINTNEXTLINE(modernize-use-nullptr): NULL has to convert too.
  gpu::launch(mixed, one_thread, {gpu::raw(from), gpu::raw(to)}, device, NULL, table, colour::green,
              __int128{5} << 100, "abc", sum);
  CHECK_EQ(to[1], 13);
  CHECK_EQ(sum, 1007 + 'a');
}

[[kernel]] void scale(std::span<float> values, const gpu::buffer<float>& factors, const float& offset) {
  if (const std::size_t i = gpu::global_id(); i < values.size())
    values[i] = values[i] * factors[i] + offset;
}

void device_memory_passes_as_it_is() {
  gpu::buffer<float> values(std::vector<float>(1000, 2)), factors(std::vector<float>(1000, 3));
  const gpu::stream queue;
  const gpu::statistics cost =
      cost_of([&] { gpu::launch_async(queue, scale, gpu::cover(1000), values, factors, 1); });
  queue.synchronize();
  CHECK(cost.bytes_to_device <= sizeof(float) && cost.bytes_from_device == 0 && cost.launches == 1);
  gpu::launch(scale, gpu::cover(1000), values, values, factors.data()[0]);
  CHECK(values.to_vector() == std::vector<float>(1000, 52));

  std::vector<float> host(1000);
  CHECK_THROWS(gpu::marshal_error, "values may be written",
               gpu::launch_async(queue, scale, gpu::cover(1000), host, factors, 1));
}

struct cached {
  int value;
  mutable int hits;
};

[[kernel]] void look_up(const std::vector<cached>& entries, const int& forced, std::span<const int> table,
                        int* into_table) {
  entries[1].hits += entries[1].value;
  const_cast<int&>(forced) = table[1];
  if (table[0] == 0)
    *into_table = 9;
}

void const_is_shallow() {
  const std::vector<cached> entries{{1, 0}, {2, 0}};
  int forced = 0;
  int table[] = {0, 4, 0};
  gpu::launch(look_up, one_thread, entries, forced, table, table + 2);
  CHECK(entries[1].hits == 2 && forced == 4 && table[2] == 9);
  // Writing this back would fault.
  static const int read_only[] = {1, 5, 0};
  gpu::launch(look_up, one_thread, entries, forced, read_only, const_cast<int*>(read_only + 2));
  CHECK_EQ(forced, 5);
}

[[kernel]] void distance(const int* first, const int* last, std::ptrdiff_t& out) { out = last - first; }

void an_empty_range_has_one_address() {
  std::vector<int> emptied(4);
  emptied.clear();
  std::ptrdiff_t got = -1;
  gpu::launch(distance, one_thread, gpu::raw(emptied), gpu::raw(emptied), got);
  CHECK_EQ(got, 0);
}

} // namespace

int main() {
  an_empty_range_has_one_address();
  only_what_changes_comes_back();
  direction_follows_the_code();
  overlapping_views_are_one_array();
  arguments_convert();
  device_memory_passes_as_it_is();
  const_is_shallow();
}
