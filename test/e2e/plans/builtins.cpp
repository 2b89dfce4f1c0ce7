// Each built-in operation against loops on the host. g++ builds this, as the kernels are in a library.
// RUN: %cxx %s %build/lib/libkernelc_plans.a %runtime -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/plan.hpp>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

using namespace kernelc::plans;
using kernelc::bfloat16;
using kernelc::half;
using std::size_t;
using std::vector;

/// The relative error that a function's result may have.
template <class T>
constexpr double tolerance = sizeof(T) == 2   ? 0.51 * std::numeric_limits<T>::epsilon()
                             : sizeof(T) == 4 ? 1e-6
                                              : 1e-14;

/// Small integers with no short period: exact in every type.
template <class T>
vector<T> pattern(size_t count, unsigned seed = 1) {
  vector<T> values(count);
  for (T& element : values) {
    seed = seed * 1664525 + 1013904223;
    element = static_cast<T>(static_cast<int>(seed >> 16) % 17 - 8);
  }
  return values;
}

template <class T>
void functions_of_one() {
  const vector<T> host = {T(0.25), T(-1.5), 3, 0, T(10.75)};
  const value x = constant(host, {5});
  const std::pair<const char*, double (*)(double)> cases[] = {
      {"negate", [](double v) { return -v; }},
      {"abs", [](double v) { return std::abs(v); }},
      {"sign", [](double v) { return double((v > 0) - (v < 0)); }},
      {"relu", [](double v) { return std::max(v, 0.); }},
      {"sqrt", [](double v) { return std::sqrt(v); }},
      {"exp", [](double v) { return std::exp(v); }},
      {"log", [](double v) { return std::log(v); }},
      {"sin", [](double v) { return std::sin(v); }},
      {"cos", [](double v) { return std::cos(v); }},
      {"tanh", [](double v) { return std::tanh(v); }},
      {"sigmoid", [](double v) { return 1 / (1 + std::exp(-v)); }},
      {"floor", [](double v) { return std::floor(v); }},
      {"ceil", [](double v) { return std::ceil(v); }}};
  for (const auto& [name, reference] : cases) {
    const vector<T> got = evaluate<T>(apply(name, {x}));
    for (size_t i = 0; i < host.size(); ++i) {
      const double expected = reference(host[i]);
      if (std::isnan(expected))
        CHECK(std::isnan(got[i]));
      else
        CHECK_NEAR(double{got[i]}, expected, std::min(std::abs(expected), 1e9) * tolerance<T>);
    }
  }
}

template <class T>
void functions_of_two_broadcast() {
  const vector<T> left = pattern<T>(6);
  const vector<T> right = {1, -2, 4, -1};
  const value a = constant(left, {2, 1, 3});
  const value b = constant(right, {4, 1});
  const std::pair<const char*, T (*)(T, T)> cases[] = {{"add", [](T p, T q) { return p + q; }},
                                                       {"subtract", [](T p, T q) { return p - q; }},
                                                       {"multiply", [](T p, T q) { return p * q; }},
                                                       {"divide", [](T p, T q) { return p / q; }},
                                                       {"minimum", [](T p, T q) { return std::min(p, q); }},
                                                       {"maximum", [](T p, T q) { return std::max(p, q); }},
                                                       {"less", [](T p, T q) { return T(p < q); }},
                                                       {"less_equal", [](T p, T q) { return T(p <= q); }},
                                                       {"equal", [](T p, T q) { return T(p == q); }}};
  for (const auto& [name, reference] : cases) {
    const value result = apply(name, {a, b});
    CHECK(result.shape() == shape{2, 4, 3});
    const vector<T> got = evaluate<T>(result);
    for (size_t i = 0; i < 24; ++i)
      CHECK(got[i] == reference(left[i / 12 * 3 + i % 3], right[i / 3 % 4]));
  }
  CHECK(evaluate<T>(10 - b * 2) == vector<T>{8, 14, 2, 12});
}

void edges_of_the_types() {
  const value ints = constant(vector{INT_MIN, INT_MAX, -3}, {3});
  CHECK(evaluate<int>(ints + 1) == vector{INT_MIN + 1, INT_MIN, -2});
  CHECK(evaluate<int>(ints / -1) == vector{INT_MIN, -INT_MAX, 3});
  CHECK(evaluate<int>(abs(ints)) == vector{INT_MIN, INT_MAX, 3});
  CHECK_THROWS(kernelc::kernel_error, "operation 'divide': integer division by zero",
               evaluate<int>(ints / 0));
  CHECK(evaluate<double>(cast(ints, dtype::f64)) == vector<double>{INT_MIN, INT_MAX, -3});

  const value wild = constant(vector{-1e20F, NAN, 1e20F, -2.9F}, {4});
  CHECK(evaluate<int>(cast(wild, dtype::i32)) == vector{INT_MIN, 0, INT_MAX, -2});
  CHECK(std::isnan(evaluate<float>(max(wild))[0]));
  CHECK(std::isnan(evaluate<float>(min(wild))[0]));
  CHECK_NEAR(evaluate<double>(pow(fill({dtype::f64, {}}, 2), fill({dtype::f64, {}}, 0.5)))[0], std::sqrt(2.),
             1e-15);
}

template <class T>
void reductions_over_every_set_of_axes() {
  const shape extents = {37, 3, 70};
  const vector<T> host = pattern<T>(37 * 3 * 70);
  const value x = constant(host, extents);
  for (int mask = 1; mask < 8; ++mask) {
    reduce_options how{.keep_axes = true};
    for (int axis = 0; axis < 3; ++axis)
      if (mask >> axis & 1)
        how.axes.push_back(axis - 3);
    const value total = sum(x, how);
    const shape& kept = total.shape();
    vector<T> sums(total.type().size(), 0), lows(sums.size(), 100), highs(sums.size(), -100);
    for (size_t i = 0; i < host.size(); ++i) {
      const size_t at = (i / 210 % kept[0] * kept[1] + i / 70 % 3 % kept[1]) * kept[2] + i % 70 % kept[2];
      sums[at] += host[i];
      lows[at] = std::min(lows[at], host[i]);
      highs[at] = std::max(highs[at], host[i]);
    }
    CHECK(evaluate<T>(total) == sums);
    CHECK(evaluate<T>(min(x, how)) == lows);
    CHECK(evaluate<T>(max(x, how)) == highs);
  }
  CHECK(evaluate<T>(product(constant(vector<T>{1, 2, 3, 4}, {2, 2}), {.axes = {0}})) == vector<T>{3, 8});
}

void long_and_empty_reductions() {
  // A running sum in float is 1% off here.
  CHECK_NEAR(evaluate<float>(mean(fill({dtype::f32, {1'000'003}}, 0.1)))[0], 0.1, 1e-6);
  const value nothing = constant(vector<float>{}, {2, 0});
  CHECK(evaluate<float>(sum(nothing, {.axes = {1}})) == vector{0.F, 0.F});
  CHECK(evaluate<float>(product(nothing)) == vector{1.F});
  CHECK(evaluate<float>(exp(nothing)).empty());
  CHECK(evaluate<float>(matmul(nothing, transpose(nothing))) == vector<float>(4));
}

void rearranging() {
  vector<int> host(2 * 35 * 67);
  std::iota(host.begin(), host.end(), 0);
  const value x = constant(host, {2, 35, 67});
  const vector<int> swapped = evaluate<int>(transpose(x));
  const vector<int> rotated = evaluate<int>(transpose(x, {2, 0, 1}));
  for (size_t i = 0; i < host.size(); ++i) {
    const size_t plane = i / (35 * 67), row = i / 67 % 35, column = i % 67;
    CHECK_EQ(swapped[(plane * 67 + column) * 35 + row], i);
    CHECK_EQ(rotated[(column * 2 + plane) * 35 + row], i);
  }
  CHECK(evaluate<int>(slice(x, {{1, 2}, {3, 8, 4}, {65, 67}})) == vector{2611, 2612, 2879, 2880});
  CHECK(evaluate<int>(slice(reshape(x, {2345, 2}), {{2, 4}})) == vector{4, 5, 6, 7});
}

template <class T>
void batched_product() {
  const size_t m = 67, k = 35, n = 130;
  const vector<T> a = pattern<T>(2 * m * k), b = pattern<T>(3 * k * n, 2);
  const vector<T> got = evaluate<T>(matmul(constant(a, {2, 1, m, k}), constant(b, {3, k, n})));
  CHECK_EQ(got.size(), 6 * m * n);
  for (size_t i = 0; i < got.size(); ++i) {
    const size_t matrix = i / (m * n);
    T expected = 0;
    for (size_t d = 0; d < k; ++d)
      expected += a[(matrix / 3 * m + i / n % m) * k + d] * b[(matrix % 3 * k + d) * n + i % n];
    CHECK_EQ(got[i], expected);
  }
}

void windows() {
  const vector<double> images = pattern<double>(2 * 3 * 9 * 8), filters = pattern<double>(4 * 3 * 3 * 2, 5);
  const value result = conv2d(constant(images, {2, 3, 9, 8}), constant(filters, {4, 3, 3, 2}),
                              {.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 3}});
  CHECK(result.shape() == shape{2, 4, 5, 9});
  const vector<double> got = evaluate<double>(result);
  for (int i = 0; i < 2 * 4 * 5 * 9; ++i) {
    double expected = 0;
    for (int tap = 0; tap < 18; ++tap) {
      const int row = i / 9 % 5 * 2 + tap / 2 % 3 - 1, column = i % 9 + tap % 2 * 3 - 2;
      if (row >= 0 && row < 9 && column >= 0 && column < 8)
        expected += images[((i / 180 * 3 + tap / 6) * 9 + row) * 8 + column] * filters[i / 45 % 4 * 18 + tap];
    }
    CHECK_EQ(got[i], expected);
  }

  const value x = constant(vector<float>{-1, -2, -3, -4, -5, -6, -7, -8, -9}, {1, 1, 3, 3});
  CHECK(evaluate<float>(max_pool(x, {.padding = {1, 1}})) == vector<float>{-1, -2, -4, -5});
  CHECK(evaluate<float>(average_pool(x, {.padding = {1, 1}})) == vector<float>{-1, -2.5, -5.5, -7});
  CHECK(evaluate<float>(average_pool(x, {.window = {3, 2}, .stride = {1, 1}})) == vector<float>{-4.5, -5.5});
}

void softmax_along_each_axis() {
  const vector<float> host = pattern<float>(11 * 45);
  for (const int axis : {0, 1}) {
    // The shift overflows a plain exponential.
    const vector<float> got = evaluate<float>(softmax(constant(host, {11, 45}) + 1000, axis));
    const auto row_of = [axis](size_t i) { return axis == 0 ? i % 45 : i / 45; };
    vector<double> totals(45);
    for (size_t i = 0; i < host.size(); ++i)
      totals[row_of(i)] += std::exp(double{host[i]});
    for (size_t i = 0; i < host.size(); ++i)
      CHECK_NEAR(got[i], std::exp(double{host[i]}) / totals[row_of(i)], 1e-6);
  }
}

/// Rows for one thread, for part of a warp, for a block and in pieces, whose first elements are masked out.
template <class T>
void softmax_of_any_length() {
  for (const size_t length : {1, 7, 40, 333, 1096, 17001, 17008}) {
    const size_t rows = length < 1000 ? 5 : 2;
    vector<T> host = pattern<T>(rows * length);
    std::fill_n(host.begin(), length / 2, T(-INFINITY));
    host.back() = 12;
    const vector<T> got = evaluate<T>(softmax(constant(host, {rows, length})));
    vector<long double> totals(rows);
    for (size_t i = 0; i < host.size(); ++i)
      totals[i / length] += std::exp(double{host[i]});
    for (size_t i = 0; i < host.size(); ++i) {
      const double expected = std::exp(double{host[i]}) / totals[i / length];
      CHECK_NEAR(double{got[i]}, expected, expected * tolerance<T> + std::numeric_limits<T>::denorm_min());
    }
  }
  const vector<T> odd =
      evaluate<T>(softmax(constant(vector<T>{1, NAN, -INFINITY, -INFINITY, 1, INFINITY}, {3, 2})));
  CHECK(std::ranges::all_of(odd, [](T v) { return std::isnan(v); }));
}

/// Sums are kept in float, and everything is rounded once.
template <class T>
void sixteen_bits() {
  constexpr dtype type = dtype_of<T>;
  CHECK(evaluate<T>(sum(fill({type, {20480}}, 1))) == vector<T>{20480});
  CHECK(evaluate<T>(mean(fill({type, {3, 5000}}, 96), {.axes = {1}})) == vector<T>{96, 96, 96});
  const value x = constant(vector<T>{1, 2, 3, 4, 5, 6}, {1, 1, 2, 3});
  CHECK(evaluate<T>(transpose(x)) == vector<T>{1, 4, 2, 5, 3, 6});
  CHECK(evaluate<T>(max(x, {.axes = {3}})) == vector<T>{3, 6});
  CHECK(evaluate<T>(average_pool(x, {.stride = {1, 1}})) == vector<T>{3, 4});
  CHECK(evaluate<int>(cast(x * -1.5, dtype::i32)) == vector{-1, -3, -4, -6, -7, -9});
  // By way of float, this would become a tie, and go down.
  const double epsilon = std::numeric_limits<T>::epsilon();
  CHECK(evaluate<T>(cast(fill({dtype::f64, {}}, 1 + epsilon / 2 + 1e-12), type)) == vector<T>{1 + epsilon});
  CHECK_EQ(to_string(x.type()), std::string(type == dtype::f16 ? "f16" : "bf16") + "[1, 1, 2, 3]");
}

template <class T>
void check_moments(const vector<T>& draws, double mean, double variance) {
  double first = 0, second = 0;
  for (const T draw : draws) {
    first += draw / double(draws.size());
    second += (draw - mean) * (draw - mean) / double(draws.size());
  }
  CHECK_NEAR(first, mean, 5 * std::sqrt(variance / double(draws.size())));
  CHECK_NEAR(second, variance, 0.05 * variance);
}

template <class T>
void random_fills() {
  const tensor_type type{dtype_of<T>, {40'000}};
  const value flat = uniform({.type = type, .seed = 7, .low = 2, .high = 8});
  const value bell = normal({.type = type, .seed = 8, .mean = -1, .deviation = 2});
  plan draw({flat, bell});
  draw.run();
  const vector<T> first = draw.get<T>(flat);
  CHECK(std::all_of(first.begin(), first.end(), [](T v) { return v >= 2 && v < 8; }));
  check_moments(first, 5, 3);
  check_moments(draw.get<T>(bell), -1, 4);
  draw.run();
  CHECK(draw.get<T>(flat) != first);
  CHECK(evaluate<T>(flat) == first);
  CHECK(evaluate<T>(uniform({.type = type, .seed = 9, .low = 2, .high = 8})) != first);
  // Half of these would round up to the bound.
  const value narrow = uniform({.type = type, .low = 1, .high = 1 + std::numeric_limits<T>::epsilon()});
  CHECK(evaluate<T>(max(narrow))[0] == 1);
}

int main() {
  functions_of_one<float>();
  functions_of_one<double>();
  functions_of_one<half>();
  functions_of_one<bfloat16>();
  functions_of_two_broadcast<half>();
  functions_of_two_broadcast<float>();
  functions_of_two_broadcast<double>();
  functions_of_two_broadcast<int>();
  edges_of_the_types();
  reductions_over_every_set_of_axes<float>();
  reductions_over_every_set_of_axes<int>();
  long_and_empty_reductions();
  rearranging();
  batched_product<float>();
  batched_product<double>();
  batched_product<int>();
  windows();
  softmax_along_each_axis();
  softmax_of_any_length<float>();
  softmax_of_any_length<double>();
  softmax_of_any_length<half>();
  softmax_of_any_length<bfloat16>();
  sixteen_bits<half>();
  sixteen_bits<bfloat16>();
  random_fills<half>();
  random_fills<float>();
  random_fills<double>();
}
