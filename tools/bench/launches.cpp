// What `launch_async` costs the host, against `cuLaunchKernel` on the same stream. The two take turns in one
// process, since the driver's own cost differs between processes by more than they differ.
#include "calls.hpp"

#include <kernelc/kernelc.hpp>

#include <dlfcn.h>

#include <functional>

namespace gpu = kernelc;

namespace {

[[kernel]] void add_spans(std::span<const float> x, std::span<float> y) {
  const std::size_t i = gpu::global_id();
  if (i < y.size())
    y[i] += x[i];
}

/// Its loop makes it a subject of tuning.
[[kernel]] void add_repeatedly(int times, std::span<const float> x, std::span<float> y) {
  const std::size_t i = gpu::global_id();
  for (int time = 0; time < times && i < y.size(); ++time)
    y[i] += x[i];
}

constexpr const char* twin = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry add(.param .u64 x, .param .u64 y) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  .reg .f32 %f<2>;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.u32 %r2, %r0, 256, %r1;
  ld.param.u64 %rd0, [x];
  ld.param.u64 %rd1, [y];
  mad.wide.u32 %rd0, %r2, 4, %rd0;
  mad.wide.u32 %rd1, %r2, 4, %rd1;
  ld.f32 %f0, [%rd0];
  ld.f32 %f1, [%rd1];
  add.f32 %f1, %f1, %f0;
  st.f32 [%rd1], %f1;
  ret;
})";

template <class... Parameters>
auto driver_function(const char* name) {
  void* found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  bench::require(found != nullptr, name);
  return [found, name](Parameters... arguments) {
    if (reinterpret_cast<int (*)(Parameters...)>(found)(arguments...) != 0)
      bench::require(false, name);
  };
}

} // namespace

int main() {
  const gpu::buffer<float> x(std::vector<float>(bench::small_count, 1));
  auto y = gpu::buffer<float>::zeros(x.size());
  const gpu::config shape = gpu::cover(y.size(), 256);
  // Handing out a stream's handle makes each launch on it ask whether it is being captured.
  const gpu::stream own;
  const gpu::stream shared;

  void* module = nullptr;
  void* function = nullptr;
  void* const handle = shared.native_handle();
  driver_function<void**, const char*>("cuModuleLoadData")(&module, twin);
  driver_function<void**, void*, const char*>("cuModuleGetFunction")(&function, module, "add");
  const auto launch_kernel = driver_function<void*, unsigned, unsigned, unsigned, unsigned, unsigned,
                                             unsigned, unsigned, void*, void**, void**>("cuLaunchKernel");
  const float* pointers[] = {x.data(), y.data()};
  void* parameters[] = {&pointers[0], &pointers[1]};

  struct way {
    const char* name;
    std::function<void()> enqueue;
    std::vector<double> seconds{};
  };
  way ways[] = {
      {"driver",
       [&] { launch_kernel(function, shape.grid.x, 1, 1, 256, 1, 1, 0, handle, parameters, nullptr); }},
      {"straight", [&] { gpu::launch_async(own, add_spans, shape, x, y); }},
      {"tuned", [&] { gpu::launch_async(own, add_repeatedly, shape, 1, x, y); }},
      {"shared_stream", [&] { gpu::launch_async(shared, add_spans, shape, x, y); }}};

  constexpr int rounds = 400;
  for (int round = 0; round < rounds; ++round) {
    for (way& each : ways) {
      const double total = bench::seconds([&] {
        for (int i = 0; i < bench::enqueue_batch; ++i)
          each.enqueue();
      });
      own.synchronize();
      shared.synchronize();
      if (round >= rounds / 2)
        each.seconds.push_back(total / bench::enqueue_batch);
    }
  }
  bench::require(y.to_vector().back() == std::size(ways) * rounds * bench::enqueue_batch, "launches");
  for (way& each : ways) {
    std::ranges::sort(each.seconds);
    bench::report(each.name, each.seconds[each.seconds.size() / 2]);
  }
}
