// <algorithm>, <numeric>, <ranges>, <bit>, <random>, std::function and std::visit, in both standards.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: %kernelc -std=c++23 %s -o %t.23
// RUN: %run %t.23

#include "same_on_device.hpp"

#include <algorithm>
#include <any>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <variant>

auto algorithms(std::size_t seed) {
  std::array<int, 50> a, b;
  std::ranges::generate(a, std::minstd_rand(seed + 1));
  b = a;
  std::ranges::sort(a, std::greater<>());
  std::stable_sort(b.begin(), b.end(), [](int x, int y) { return x % 7 < y % 7; });
  std::rotate(a.begin(), a.begin() + seed % 50, a.end());
  std::next_permutation(a.begin(), a.end());
  std::transform_inclusive_scan(b.begin(), b.end(), b.begin(), std::plus<>(), [](int x) { return x % 1000; });
  for (int x :
       a | std::views::filter([](int v) { return v % 3 == 0; }) | std::views::reverse | std::views::take(5))
    b[0] ^= x;
  const auto u = static_cast<unsigned>(a[0]);
  b[1] =
      std::popcount(u) + std::countl_zero(u) + static_cast<int>(std::rotl(u, 7) % 99) + std::gcd(a[1], a[2]);
  return std::pair(a, b);
}

long callables(std::size_t i) {
  const std::array<long, 8> large = {1, 2, 3, 4, 5, 6, 7, static_cast<long>(i)};
  std::function<long(long)> f = [](long x) { return x + 1; };
  if (i % 2 == 0)
    f = [large](long x) { return x * large[7]; };
  std::variant<int, double, std::optional<long>> v = 2.5;
  if (i % 3 == 0)
    v = std::optional<long>(i);
  const std::any boxed = i % 5 == 0 ? std::any(large) : std::any(3);
  const auto copy = f;
  return copy(std::visit(
             [](auto x) -> long {
               if constexpr (requires { *x; })
                 return *x;
               else
                 return static_cast<long>(x) * 2;
             },
             v)) +
         (std::any_cast<int>(&boxed) != nullptr);
}

template <class Engine>
auto distributions(std::size_t seed) {
  Engine g(seed + 1);
  return std::array<double, 10>{double(std::uniform_int_distribution(-5, 1000)(g)),
                                std::uniform_real_distribution<float>(-1, 1)(g),
                                std::uniform_real_distribution<double>(2, 3)(g),
                                std::normal_distribution<float>()(g),
                                std::normal_distribution<double>(1, 2)(g),
                                std::exponential_distribution<double>(2)(g),
                                double(std::bernoulli_distribution(0.3)(g)),
                                double(std::poisson_distribution<int>(20)(g)),
                                std::gamma_distribution<double>(2, 2)(g),
                                double(std::discrete_distribution<int>({1, 2, 3})(g))};
}

int main() {
  check_same("algorithms", 64, [](std::size_t i) { return algorithms(i); });
  check_same("callables", 64, [](std::size_t i) { return callables(i); });
  check_same("mt19937", 64, [](std::size_t i) { return distributions<std::mt19937>(i); }, within{1e-4});
  check_same(
      "minstd_rand", 64, [](std::size_t i) { return distributions<std::minstd_rand>(i); }, within{1e-4});
}
