// The sizes and checks that calls.cpp and its twin calls.cu share.
#pragma once

#include "measure.hpp"

namespace bench {

inline const std::size_t small_count = 1024;
inline const std::size_t large_count = quick ? 1 << 16 : 1 << 26; // 256 MB of floats
inline const std::size_t reduced_count = quick ? 1 << 16 : 1 << 28;
inline const std::size_t row_count = quick ? 100 : 100'000;
inline constexpr std::size_t row_length = 64;
inline constexpr int graph_length = 100;
/// Few enough that the driver's queue does not fill, which would time the device instead of the call.
inline constexpr int enqueue_batch = 200;

/// Times `add(x, y)`, which has to do `y += x`.
template <class Add>
void time_addition(const std::string& name, std::size_t count, int samples, Add add) {
  const std::vector<float> x = random_floats(count, 1);
  std::vector<float> y(count, 1);
  add(x, y);
  for (std::size_t i = 0; i < count; ++i)
    if (y[i] != 1 + x[i])
      require(false, name);
  report(name, steady_seconds(samples, [&] { add(x, y); }));
}

/// Times `twice(rows)`, which has to double every element.
template <class Twice>
void time_rows(int samples, Twice twice) {
  const std::vector<float> row = random_floats(row_length, 1);
  std::vector<std::vector<float>> rows(row_count, row);
  float factor = 1;
  report("rows", median(samples, [&] {
           factor *= 2;
           return seconds([&] { twice(rows); });
         }));
  for (const std::vector<float>& each : rows)
    require(
        std::equal(row.begin(), row.end(), each.begin(), [&](float a, float b) { return a * factor == b; }),
        "rows");
}

/// Times `sum()`, which has to add up `reduced_count` floats whose bytes are all `reduced_byte`.
inline constexpr int reduced_byte = 0x3f;
template <class Sum>
void time_reduction(Sum sum) {
  require(near(sum(), 0x1.7e7e7ep-1 * static_cast<double>(reduced_count), 1e-3), "reduce");
  report("reduce", steady_seconds(51, sum));
}

} // namespace bench
