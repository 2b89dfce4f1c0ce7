// What --track-memory costs: a steady launch, the host's first look at what a kernel has written, and a
// launch among many other heap blocks.
#include "measure.hpp"

#include <kernelc/kernelc.hpp>

#include <dlfcn.h>

#include <atomic>
#include <memory>
#include <numeric>

namespace gpu = kernelc;
using namespace bench;

namespace {
std::atomic<long> protection_changes = 0;
}

/// Counts the runtime's calls.
extern "C" int mprotect(void* start, std::size_t size, int protection) {
  static const auto next = reinterpret_cast<decltype(&mprotect)>(dlsym(RTLD_NEXT, "mprotect"));
  ++protection_changes;
  return next(start, size, protection);
}

namespace {

constexpr int small_count = 1 << 15;

struct fields {
  using array = std::vector<float>;
  array a = array(small_count, 1), b = a, c = a, d = a, e = a, f = a, g = a, h = a, k = a;
  array total = array(small_count);
  int steps = 0;

  void step() {
    gpu::parallel_for(small_count, [this](int i) {
      total[i] += a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i] - 7 * k[i];
    });
    ++steps;
  }
};

/// The clock waits for the kernels, so this is the slower of the host's time and the device's.
template <class Launch>
double seconds_per_launch(Launch launch) {
  const int batch = quick ? 3 : 2000;
  return steady_seconds(15,
                        [&] {
                          for (int i = 0; i < batch; ++i)
                            launch();
                        }) /
         batch;
}

void time_steady_launch() {
  fields state;
  seconds_per_launch([&] { state.step(); });
  require(protection_changes != 0, "counting changes of protection");
  const std::uint64_t transfers = gpu::stats().transfers;
  const long changes = protection_changes;
  report("steady", seconds_per_launch([&] { state.step(); }));
  report("steady.transfers", double(gpu::stats().transfers - transfers));
  report("steady.protections", double(protection_changes - changes));
  require(state.total.back() == float(state.steps), "steady");
}

void time_host_access() {
  std::vector<std::uint32_t> values(quick ? 1 << 21 : 1 << 26);
  std::uint32_t round = 0;
  const auto write_on_device = [&] {
    ++round;
    gpu::parallel_for(values.size(), [&](std::size_t i) { values[i] = round; });
  };
  const auto scan = [&] {
    std::uint32_t sum = 0;
    const double time = seconds([&] { sum = std::accumulate(values.begin(), values.end(), 0U); });
    require(sum == std::uint32_t(round * values.size()), "scan");
    return time;
  };
  report("scan.stale", median(7, [&] { return write_on_device(), scan(); }));
  report("scan.current", median(7, scan));

  double worst = 0;
  report("probe", median(101, [&] {
           write_on_device();
           std::uint32_t value = 0;
           const double time =
               seconds([&] { value = values[std::size_t{round} * 7'654'321 % values.size()]; });
           require(value == round, "probe");
           worst = std::max(worst, time);
           return time;
         }));
  report("probe.worst", worst);
}

/// The pointers change at each launch, so that each one has to look its blocks up.
void time_among_blocks(int count) {
  std::vector<std::unique_ptr<char[]>> others;
  for (int i = 0; i < count; ++i)
    others.emplace_back(new char[i % 10 == 0 ? 70'000 : 100]);
  const auto source = std::make_unique<float[]>(small_count + 1000);
  const auto target = std::make_unique<float[]>(small_count);
  std::fill_n(source.get(), small_count + 1000, 1);
  int launches = 0;
  report("blocks." + std::to_string(count), seconds_per_launch([&] {
           gpu::parallel_for(small_count, [from = &source[launches++ % 1000], to = target.get()](int i) {
             to[i] += from[i];
           });
         }));
  require(target[7] == float(launches), "blocks");
}

} // namespace

int main() {
  time_steady_launch();
  time_host_access();
  time_among_blocks(100);
  time_among_blocks(100'000);
}
