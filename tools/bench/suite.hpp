// Times kernels and checks their results, for both halves of the kernel suite.
#pragma once

#include "platform.hpp"

#include <functional>
#include <numeric>

using bench::near;
using bench::quick;

inline const int side = quick ? 128 : 8192;
inline const int count = side * side;

constexpr int zeros = 0;
constexpr int nans = 0xff;

struct benchmark {
  std::string name;
  std::function<void()> enqueue;
  int outputs;
  int fill; ///< What the output holds before the launch that is checked.
  std::function<double(int)> expected;
  double tolerance = 1e-4;
  double outliers = 0;                 ///< The share of outputs that rounding may send down another branch.
  device_array<int>* counts = nullptr; ///< The output, if it is not the suite's array of floats.
};

template <class F>
double sum_over(int terms, F term) {
  double sum = 0;
  for (int k = 0; k < terms; ++k)
    sum += term(k);
  return sum;
}

class suite {
public:
  void run() {
    for (const benchmark& each : all_)
      bench::report(each.name + ".first", launch_once(each));
    // A kernel's early launches and its last may run different code, so both are checked.
    for (const benchmark& each : all_)
      launch_and_check(each);
    time_until_tuned();
    for (const benchmark& each : all_)
      bench::report(each.name, bench::median(9, [&] { return time_batch(each); }));
    for (const benchmark& each : all_)
      launch_and_check(each);
  }

protected:
  void add(benchmark each) { all_.push_back(std::move(each)); }

  std::vector<float> a_ = bench::random_floats(count, 1);
  std::vector<float> b_ = bench::random_floats(count, 2);
  device_array<float> da_{a_};
  device_array<float> db_{b_};
  device_array<float> out_{static_cast<std::size_t>(count)};

private:
  static double time_batch(const benchmark& each) {
    const int launches = quick ? 1 : 5;
    // One launch ahead keeps the device busy while the timed ones are enqueued.
    each.enqueue();
    const double total = device_seconds([&] {
      for (int i = 0; i < launches; ++i)
        each.enqueue();
    });
    return total / launches;
  }

  /// The kernels take turns, until none is being tuned. Reports the mean time of each one's launches until it
  /// had settled, trials included.
  void time_until_tuned() {
    std::vector<std::vector<double>> times(all_.size());
    std::vector<std::size_t> unsettled(all_.size());
    std::iota(unsettled.begin(), unsettled.end(), 0);
    while (!unsettled.empty()) {
      std::erase_if(unsettled, [&](std::size_t i) {
        const std::uint64_t before = launches_while_tuning();
        times[i].push_back(time_batch(all_[i]));
        return launches_while_tuning() == before;
      });
      wait_for_specialization();
    }
    for (std::size_t i = 0; i < all_.size(); ++i)
      bench::report(all_[i].name + ".tuning",
                    std::reduce(times[i].begin(), times[i].end()) / times[i].size());
  }

  /// Returns how long the host waited for the launch.
  double launch_once(const benchmark& each) {
    enqueue_fill(each.counts != nullptr ? static_cast<void*>(each.counts->data()) : out_.data(), each.fill,
                 each.outputs * sizeof(float));
    synchronize();
    return bench::seconds([&] {
      each.enqueue();
      synchronize();
    });
  }

  void launch_and_check(const benchmark& each) {
    launch_once(each);
    if (each.counts != nullptr)
      compare(each, download(*each.counts, each.outputs));
    else
      compare(each, download(out_, each.outputs));
  }

  /// Every output must have been written; an even spread of them is computed again on the host.
  template <class T>
  static void compare(const benchmark& each, const std::vector<T>& got) {
    bench::require(
        std::none_of(got.begin(), got.end(), [](T value) { return std::isnan(static_cast<double>(value)); }),
        each.name + " left a NaN");
    int samples = 0;
    int wrong = 0;
    for (int i = each.outputs - 1; i >= 0; i -= each.outputs / 509 | 1, ++samples)
      wrong += near(got[i], each.expected(i), each.tolerance) ? 0 : 1;
    bench::require(wrong <= each.outliers * samples,
                   each.name + ", in " + std::to_string(wrong) + " outputs");
  }

  std::vector<benchmark> all_;
};
