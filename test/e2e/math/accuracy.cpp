// The errors of kernelc's own math library, in ulps, against the host's long double. Without a GPU, the library's
// sources run on the host with a model of the hardware. An argument gives the number of random samples of each
// function. On a GPU, it also has every float tried, against the library's double.
// RUN: env KERNELC_MATH_LIBRARY=builtin %kernelc -O1 -ffp-contract=off %s -o %t
// RUN: %cpu %t
// RUN: %gpu %t

#include "Inputs/hardware_model.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <future>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <string_view>
#include <vector>

// The name, its arguments, where most of its work lies, and the bounds of its error in float and double.
#define FUNCTIONS(F)                                                                                         \
  F(exp, (x), 750, 2.5, 1)                                                                                   \
  F(exp2, (x), 1100, 2.5, 1)                                                                                 \
  F(exp10, (x), 330, 2.5, 1.5)                                                                               \
  F(expm1, (x), 750, 2.5, 1.5)                                                                               \
  F(log, (x), 4, 1, 1)                                                                                       \
  F(log2, (x), 4, 1.5, 1.5)                                                                                  \
  F(log10, (x), 4, 1.5, 1.5)                                                                                 \
  F(log1p, (x), 4, 1.5, 2)                                                                                   \
  F(pow, (x, y), 40, 1.5, 1.5)                                                                               \
  F(cbrt, (x), 8, 1, 1)                                                                                      \
  F(hypot, (x, y), 8, 1.5, 1.5)                                                                              \
  F(sin, (x), 200000, 2, 2)                                                                                  \
  F(cos, (x), 200000, 2, 2)                                                                                  \
  F(tan, (x), 200000, 3.5, 3.5)                                                                              \
  F(asin, (x), 1, 2, 2)                                                                                      \
  F(acos, (x), 1, 2, 2)                                                                                      \
  F(atan, (x), 8, 2, 2)                                                                                      \
  F(atan2, (x, y), 8, 2, 2)                                                                                  \
  F(sinh, (x), 750, 3.5, 2)                                                                                  \
  F(cosh, (x), 750, 3, 2)                                                                                    \
  F(tanh, (x), 25, 2, 2)                                                                                     \
  F(asinh, (x), 8, 2, 2)                                                                                     \
  F(acosh, (x), 8, 2.5, 2.5)                                                                                 \
  F(atanh, (x), 1, 2, 2)                                                                                     \
  F(erf, (x), 7, 1.5, 2.5)                                                                                   \
  F(erfc, (x), 28, 4, 4)                                                                                     \
  F(lgamma, (x), 40, 5, 5)                                                                                   \
  F(tgamma, (x), 190, 7, 7)                                                                                  \
  F(j0, (x), 40, 5, 5)                                                                                       \
  F(j1, (x), 40, 5, 5)                                                                                       \
  F(y0, (x), 40, 5, 5)                                                                                       \
  F(y1, (x), 40, 5, 5)                                                                                       \
  F(jn, (order_of(y), x), 40, 20, 20)                                                                        \
  F(yn, (order_of(y), x), 40, 20, 20)                                                                        \
  F(fmod, (x, y), 1000, 0, 0)                                                                                \
  F(remainder, (x, y), 1000, 0, 0)                                                                           \
  F(fdim, (x, y), 8, 0.501, 0.501)                                                                           \
  F(logb, (x), 8, 0, 0)

namespace {

namespace own = kernelc::detail::math;

/// <cmath>, with the overloads that it lacks.
namespace standard {
using namespace std;
#define OVERLOAD(name)                                                                                       \
  auto name(auto... arguments) {                                                                             \
    if constexpr (sizeof((arguments + ...)) == sizeof(float))                                                \
      return ::name##f(arguments...);                                                                        \
    else if constexpr (sizeof((arguments + ...)) == sizeof(double))                                          \
      return ::name(arguments...);                                                                           \
    else                                                                                                     \
      return ::name##l(arguments...);                                                                        \
  }
OVERLOAD(exp10)
OVERLOAD(j0)
OVERLOAD(j1)
OVERLOAD(jn)
OVERLOAD(y0)
OVERLOAD(y1)
OVERLOAD(yn)
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
using ::sincos;
} // namespace standard

#define ENUMERATE(name, ...) name,
enum class function { FUNCTIONS(ENUMERATE) };

struct subject {
  function id;
  const char* name;
  std::string_view arguments;
  double reach, float_bound, double_bound;
};

#define DESCRIBE(name, arguments, ...) {function::name, #name, #arguments, __VA_ARGS__},
constexpr subject subjects[] = {FUNCTIONS(DESCRIBE)};

/// Of a Bessel function.
int order_of(auto y) { return std::abs(y) < 21 ? static_cast<int>(y) : 2; }

#define CALL_STANDARD(name, arguments, ...)                                                                  \
  case function::name:                                                                                       \
    return standard::name arguments;
template <class T>
[[gnu::noinline]] T call_standard(function id, T x, T y) {
  switch (id) { FUNCTIONS(CALL_STANDARD) }
}

#define CALL_OWN(name, arguments, ...)                                                                       \
  case function::name:                                                                                       \
    return own::name arguments;
template <class T>
T call_own(function id, T x, T y) {
  switch (id) { FUNCTIONS(CALL_OWN) }
}

constexpr float wrong = std::numeric_limits<float>::infinity();

/// Around the zeros of some functions only the absolute error is small. There, an ulp is that of this size.
template <class T>
T least_size(function id, T x, T y) {
  if (id == function::lgamma && x < 0)
    return 8;
  const int order = id == function::jn || id == function::yn ? std::abs(order_of(y)) : 0;
  const bool oscillates = id >= function::j0 && id <= function::yn && std::abs(x) > T(order) + T(0.5);
  return oscillates ? T(0.8) / std::sqrt(std::min(std::abs(x), std::numeric_limits<T>::max())) : 0;
}

/// Infinite if a NaN, an infinity or the sign of a zero is wrong.
template <class T, class Wide>
float error_in_ulps(function id, T x, T y, T got, Wide exact) {
  using limits = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(exact))
    return std::isnan(got) && std::isnan(exact) ? 0 : wrong;
  const Wide least = least_size(id, x, y);
  if (std::signbit(got) != std::signbit(exact) && least == 0)
    return wrong;
  if (std::isinf(exact) || (exact == 0 && least == 0))
    return got == exact ? 0 : wrong;
  // What overflows counts as the next power of two.
  const Wide overflow = std::ldexp(Wide(1), limits::max_exponent);
  const auto bounded = [&](Wide value) { return std::clamp(value, -overflow, overflow); };
  const int exponent = std::clamp(std::ilogb(std::max(std::abs(exact), least)), limits::min_exponent - 1,
                                  limits::max_exponent - 1);
  return static_cast<float>(
      std::ldexp(std::abs(bounded(got) - bounded(exact)), limits::digits - 1 - exponent));
}

template <class T>
struct sample {
  T x, y;
};

template <class T>
std::vector<T> special_values() {
  using limits = std::numeric_limits<T>;
  const std::vector<double> thresholds = {0.25, 0.5,  0.5625, 0.625,  0.75,   1,     1.25,
                                          2,    4.25, 12,     0x1p17, 0x1p40, 0x1p60};
  const std::vector<double> ties_and_odd = {1.5, 2.5, 3, 10, 0x1p23 + 1, 0x1p52 + 1};
  const std::vector<double> tiny = {0, limits::denorm_min(), 3 * limits::denorm_min(), limits::min()};
  const std::vector<double> huge = {limits::max(), limits::infinity(), limits::quiet_NaN()};
  const std::vector<double> nearest_to_quadrants = {0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849};
  std::vector<T> values;
  for (const auto& group : {thresholds, ties_and_odd, tiny, huge, nearest_to_quadrants})
    for (const double each : group)
      for (const T value : {T(each), std::nextafter(T(each), T(0))})
        values.insert(values.end(), {value, -value});
  return values;
}

template <class T>
std::vector<sample<T>> samples_for(const subject& tested, std::size_t count) {
  std::vector<sample<T>> samples;
  const std::vector<T> specials = special_values<T>();
  for (const T x : specials)
    for (const T y : tested.arguments == "(x)" ? std::vector<T>{0} : specials)
      samples.push_back({x, y});

  std::mt19937_64 random(1);
  const auto uniform = [&] { return static_cast<double>(static_cast<std::int64_t>(random())) * 0x1p-63; };
  const auto shrunk = [&](double x, int most) { return std::ldexp(x, -static_cast<int>(random() % most)); };
  const auto draw = [&](std::size_t kind) {
    switch (kind % 6) {
    case 0:
      return std::bit_cast<T>(static_cast<own::format<T>::word>(random()));
    case 1:
      return T(uniform() * tested.reach);
    case 2:
      return T(uniform() * 2);
    case 3:
      return T(shrunk(uniform() * tested.reach, 12));
    case 4:
      return T(std::round(uniform() * 3) + shrunk(uniform(), 60));
    default:
      return T(std::round(shrunk(uniform() * 0x1p44, 44)) * std::numbers::pi / 2);
    }
  };
  for (std::size_t i = 0; i < count; ++i) {
    sample<T> next{draw(i), draw(i / 6)};
    // Half of the powers are spread over the whole range of results.
    if (tested.id == function::pow && i / 36 % 2 == 0)
      next = {std::abs(next.x),
              T(uniform() * 1.2 * std::numeric_limits<T>::max_exponent / std::log2(std::abs(next.x)))};
    samples.push_back(next);
  }
  return samples;
}

bool has_gpu() { return kernelc::current_device().kind() != kernelc::device_kind::cpu; }

template <class T>
std::vector<T> results_for(function id, const std::vector<sample<T>>& samples) {
  std::vector<T> results(samples.size());
  if (has_gpu())
    kernelc::parallel_for(samples.size(), [&, id](std::size_t i) {
      results[i] = call_standard(id, samples[i].x, samples[i].y);
    });
  else
    std::ranges::transform(samples, results.begin(), [&](sample<T> at) { return call_own(id, at.x, at.y); });
  return results;
}

/// The worst argument of each of many slices of the floats.
void add_worst_floats(function id, std::vector<sample<float>>& samples) {
  constexpr std::uint32_t slices = 1 << 17;
  std::vector<sample<float>> worst(slices);
  kernelc::parallel_for(slices, [&worst, id](std::size_t slice) {
    float largest = -1;
    for (std::uint64_t bits = slice; bits < std::uint64_t{1} << 32; bits += slices) {
      const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
      const float error =
          error_in_ulps(id, x, 0.0F, call_standard(id, x, 0.0F), call_standard<double>(id, x, 0));
      if (error > largest) {
        largest = error;
        worst[slice] = {x, 0};
      }
    }
  });
  samples.insert(samples.end(), worst.begin(), worst.end());
}

struct finding {
  float error = -1;
  double x = 0, y = 0, got = 0;
};

template <class T>
finding worst_error(const subject& tested, std::size_t count, bool every_float) {
  std::vector<sample<T>> samples = samples_for<T>(tested, count);
  if constexpr (sizeof(T) == sizeof(float))
    if (every_float && tested.arguments == "(x)")
      add_worst_floats(tested.id, samples);
  const std::vector<T> results = results_for(tested.id, samples);
  finding worst;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [x, y] = samples[i];
    const float error =
        error_in_ulps(tested.id, x, y, results[i], call_standard<long double>(tested.id, x, y));
    if (error > worst.error)
      worst = {error, x, y, results[i]};
  }
  return worst;
}

bool report(const char* name, const char* type, const finding& worst, double bound) {
  const bool is_within = worst.error <= bound;
  std::printf("%-9s %-6s %5.2f ulps at (%a, %a), giving %a%s\n", name, type, worst.error, worst.x, worst.y,
              worst.got, is_within ? "" : ": TOO LARGE");
  return is_within;
}

/// People count digits with log10, and compare powers and roots of integers with ==.
template <class T>
bool whole_results_are_exact() {
  std::vector<sample<T>> powers, cubes, tens, twos;
  const T limit = std::ldexp(T(1), std::numeric_limits<T>::digits);
  for (T base = 2; base < 256; ++base) {
    cubes.push_back({base * base * base, 0});
    for (T n = 0; std::pow(base, n) < limit; ++n)
      powers.push_back({-base, n});
  }
  for (T power = 1; power < limit; power *= 10)
    tens.push_back({power, 0});
  for (T power = std::numeric_limits<T>::denorm_min(); std::isfinite(power); power *= 2)
    twos.push_back({power, 0});
  const auto exact = [](function id, const std::vector<sample<T>>& samples) {
    const bool is_exact = std::ranges::equal(results_for(id, samples), samples, [&](T got, sample<T> at) {
      return got == std::round(call_standard<long double>(id, at.x, at.y));
    });
    if (!is_exact)
      std::printf("%s is not exact in %zu bytes\n", subjects[static_cast<int>(id)].name, sizeof(T));
    return is_exact;
  };
  return exact(function::pow, powers) && exact(function::cbrt, cubes) && exact(function::log10, tens) &&
         exact(function::log2, twos);
}

/// Where a Bessel function's order is just above its argument, `jn` converges most slowly.
template <class T>
bool high_orders_converge() {
  const std::vector<int> orders = {1, 2, 3, 7, 30, 100, 1000};
  std::vector<T> results(orders.size());
  const auto argument = [](int n) { return T(n) - T(0.03125); };
  if (has_gpu())
    kernelc::parallel_for(orders.size(),
                          [&](std::size_t i) { results[i] = standard::jn(orders[i], argument(orders[i])); });
  else
    std::ranges::transform(orders, results.begin(), [&](int n) { return own::jn(n, argument(n)); });
  return std::ranges::equal(orders, results, [&](int n, T got) {
    const float error = error_in_ulps(function::jn, T(0), T(0), got, jnl(n, argument(n)));
    const bool is_within = error <= 8 + static_cast<float>(n) / 4;
    if (!is_within)
      std::printf("jn of order %d is off by %.1f ulps in %zu bytes\n", n, error, sizeof(T));
    return is_within;
  });
}

// The results of the functions that have no rounding to do, and whether sincos agrees with sin and cos.
#define TAKE_APART(library)                                                                                  \
  int exponent = 0, quotient = 0;                                                                            \
  T whole = 0, sine = 0, cosine = 0;                                                                         \
  const T significand = library::frexp(x, &exponent), fraction = library::modf(x, &whole);                   \
  const T rest = library::remquo(x, y, &quotient);                                                           \
  library::sincos(x, &sine, &cosine);                                                                        \
  return std::array<T, 10> {                                                                                 \
    significand, T(std::isfinite(x) ? exponent : 0), fraction, whole, rest,                                  \
        T(std::isnan(rest) ? 0 : quotient % 8), T(library::ilogb(x)), library::nextafter(x, y),              \
        sine - library::sin(x), cosine - library::cos(x)                                                     \
  }

template <class T>
auto standard_parts(T x, T y) {
  TAKE_APART(standard);
}

template <class T>
auto own_parts(T x, T y) {
  TAKE_APART(own);
}

template <class T>
bool parts_are_exact(std::size_t count) {
  const std::vector<sample<T>> samples = samples_for<T>(subjects[static_cast<int>(function::fmod)], count);
  std::vector<std::array<T, 10>> results(samples.size());
  if (has_gpu())
    kernelc::parallel_for(samples.size(),
                          [&](std::size_t i) { results[i] = standard_parts(samples[i].x, samples[i].y); });
  else
    std::ranges::transform(samples, results.begin(), [](sample<T> at) { return own_parts(at.x, at.y); });
  const auto same = [](T a, T b) {
    return std::isnan(a) ? std::isnan(b) : own::bits_of(a) == own::bits_of(b);
  };
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [x, y] = samples[i];
    if (const auto at = std::ranges::mismatch(results[i], standard_parts(x, y), same).in1;
        at != results[i].end()) {
      std::printf("part %td of (%a, %a) is %a in %zu bytes\n", at - results[i].begin(), x, y, *at, sizeof(T));
      return false;
    }
  }
  return true;
}

} // namespace

int main(int argc, char** argv) {
  const std::size_t count = argc > 1 ? std::stoul(argv[1]) : 20'000;
  const bool every_float = argc > 1 && has_gpu();
  std::vector<std::future<finding>> floats, doubles;
  for (const subject& each : subjects) {
    floats.push_back(std::async(std::launch::async, worst_error<float>, each, count, every_float));
    doubles.push_back(std::async(std::launch::async, worst_error<double>, each, count, every_float));
  }
  bool passed = whole_results_are_exact<float>();
  passed &= whole_results_are_exact<double>();
  passed &= high_orders_converge<float>() && high_orders_converge<double>();
  passed &= parts_are_exact<float>(count) && parts_are_exact<double>(count);
  for (std::size_t i = 0; i < std::size(subjects); ++i) {
    passed &= report(subjects[i].name, "float", floats[i].get(), subjects[i].float_bound);
    passed &= report(subjects[i].name, "double", doubles[i].get(), subjects[i].double_bound);
  }
  return passed ? 0 : 1;
}
