// Kernels that do little but call <cmath>, built once with kernelc's own math library and once with
// libdevice. Each thread adds up a formula over a run of arguments. Where those of a warp are scattered over
// the whole range, a function that branches on its argument pays for every branch. Where they are alike, it
// pays for one.
#include "platform.hpp"

#include <numbers>

namespace {

const std::size_t threads = bench::quick ? 64 : 1 << 20;
const int steps = bench::quick ? 4 : 128;

template <class T>
constexpr bool is_float = sizeof(T) == sizeof(float);

/// The arguments are uniform in [low, high].
template <class T>
struct range {
  T low, high;

  template <class Formula>
  T sum(Formula formula, T first, T second, int count) const {
    const T step = (high - low) / 16 / T(count);
    // Fused on the host too, where the sum is checked, since some formulas are not continuous.
    T x = std::fma((high - low) * T(15.0 / 16), first, low);
    T y = std::fma((high - low) * T(15.0 / 16), second, low);
    T total = 0;
    for (int i = 0; i < count; ++i, x += step, y += step)
      total += formula(x, y);
    return total;
  }
};

template <class T, class Formula>
[[kernel]] void add_up(range<T> arguments, int count, std::span<const float> starts, std::span<T> sums) {
  const std::size_t i = kernelc::global_id();
  sums[i] = arguments.sum(Formula{}, starts[2 * i], starts[2 * i + 1], count);
}

/// Where each thread's two arguments start, as fractions of their range.
struct starting_points {
  std::vector<float> host;
  kernelc::buffer<float> device{host};
};

/// Each `group` neighbouring threads start at the same point.
std::vector<float> random_starts(std::size_t group) {
  std::vector<float> starts = bench::random_floats(2 * threads, 1);
  for (std::size_t i = 0; i < starts.size(); ++i)
    starts[i] = starts[i - i % (2 * group) + i % 2];
  return starts;
}

template <class T, class Formula>
void time_in(const std::string& name, range<T> arguments, const starting_points& points) {
  const auto& host = points.host;
  const auto& starts = points.device;
  kernelc::buffer<T> sums(threads);
  const auto run = [&] { enqueue<add_up<T, Formula>>(threads / 64, 64, arguments, steps, starts, sums); };
  const auto run_and_wait = [&] { device_seconds(run); };
  std::uint64_t tuned = 0;
  do {
    tuned = launches_while_tuning();
    bench::warm_up(0.004, run_and_wait);
    wait_for_specialization();
  } while (launches_while_tuning() != tuned);
  bench::report(name, bench::median(9, [&] { return device_seconds(run); }));

  const std::vector<T> got = download(sums, 64);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const T expected = arguments.sum(Formula{}, host[2 * i], host[2 * i + 1], steps);
    bench::require(bench::near(got[i], expected, is_float<T> ? 1e-3 : 1e-10), name);
  }
}

const starting_points& scattered() {
  static const starting_points points{random_starts(1)};
  return points;
}

const starting_points& alike() {
  static const starting_points points{random_starts(32)};
  return points;
}

template <class Formula>
void measure(const std::string& name, float low, float high, Formula) {
  time_in<float, Formula>(name + " (float, scattered)", {low, high}, scattered());
  time_in<float, Formula>(name + " (float, alike)", {low, high}, alike());
  time_in<double, Formula>(name + " (double, scattered)", {low, high}, scattered());
  time_in<double, Formula>(name + " (double, alike)", {low, high}, alike());
}

void measure_functions() {
#define UNARY(name, low, high) measure(#name, low, high, [](auto x, auto) { return std::name(x); })
#define BINARY(name, low, high) measure(#name, low, high, [](auto x, auto y) { return std::name(x, y); })
// These have no overloads for float.
#define GLIBC_UNARY(name, low, high)                                                                         \
  measure(#name, low, high, []<class T>(T x, T) { return is_float<T> ? T(name##f(float(x))) : T(name(x)); })
  UNARY(exp, -10, 10);
  UNARY(exp2, -10, 10);
  UNARY(expm1, -2, 2);
  UNARY(log, 0.01F, 100);
  UNARY(log2, 0.01F, 100);
  UNARY(log10, 0.01F, 100);
  UNARY(log1p, -0.5F, 4);
  BINARY(pow, 0.1F, 8);
  UNARY(cbrt, -100, 100);
  BINARY(hypot, -100, 100);
  UNARY(sin, -100, 100);
  UNARY(cos, -100, 100);
  UNARY(tan, -1.5F, 1.5F);
  UNARY(asin, -0.99F, 0.99F);
  UNARY(acos, -0.99F, 0.99F);
  UNARY(atan, -4, 4);
  BINARY(atan2, -4, 4);
  UNARY(sinh, -4, 4);
  UNARY(cosh, -4, 4);
  UNARY(tanh, -4, 4);
  UNARY(asinh, -4, 4);
  UNARY(acosh, 1, 8);
  UNARY(atanh, -0.99F, 0.99F);
  UNARY(erf, -3, 3);
  UNARY(erfc, -3, 6);
  UNARY(lgamma, 0.1F, 20);
  UNARY(tgamma, 0.1F, 20);
  GLIBC_UNARY(exp10, -4, 4);
  GLIBC_UNARY(j0, 0, 30);
  GLIBC_UNARY(j1, 0, 30);
  GLIBC_UNARY(y0, 0.1F, 30);
  GLIBC_UNARY(y1, 0.1F, 30);
  measure("jn", 0, 30, []<class T>(T x, T) { return is_float<T> ? T(jnf(5, float(x))) : T(jn(5, x)); });
  measure("yn", 2, 30, []<class T>(T x, T) { return is_float<T> ? T(ynf(5, float(x))) : T(yn(5, x)); });
  measure("fmod", 1, 100, [](auto x, auto y) { return std::fmod(x * 64, y); });
  measure("remainder", 1, 100, [](auto x, auto y) { return std::remainder(x * 64, y); });
}

void measure_formulas() {
  using namespace std;
  measure("black_scholes", 0.5F, 2, []<class T>(T price, T years) {
    const auto normal = [](T x) { return erfc(x * -T(numbers::sqrt2 / 2)) / 2; };
    const T spread = T(0.3) * sqrt(years);
    const T d = (log(price) + T(0.065) * years) / spread;
    return price * normal(d) - exp(T(-0.02) * years) * normal(d - spread);
  });
  measure("box_muller", 0.001F, 0.999F, []<class T>(T u, T v) {
    const T angle = 2 * numbers::pi_v<T> * v;
    return sqrt(-2 * log(u)) * (sin(angle) + 2 * cos(angle));
  });
  measure("haversine", -1.5F, 1.5F, []<class T>(T latitude, T longitude) {
    const T north = sin((latitude - T(0.9)) / 2);
    const T east = sin(longitude / 2);
    return 2 * asin(sqrt(north * north + T(0.62) * cos(latitude) * east * east));
  });
  measure("mish", -6, 6, []<class T>(T x, T) { return x * tanh(log1p(exp(x))); });
  measure("arrhenius", 0.3F, 3, []<class T>(T heat, T order) { return pow(heat, order) * exp(-2 / heat); });
}

} // namespace

int main() {
  measure_functions();
  measure_formulas();
}
