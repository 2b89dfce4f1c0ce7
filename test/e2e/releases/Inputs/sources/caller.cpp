// Built by g++ against a release's headers: launches the stored kernels, and uses each struct and class whose
// layout the runtime shares with such a caller.
#include "check.hpp"
#include "stored.hpp"

#include <kernelc/device.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/kernelc.h>
#include <kernelc/library.hpp>
#include <kernelc/module.hpp>
#include <kernelc/occupancy.hpp>
#include <kernelc/plan.hpp>

#include <memory>

namespace gpu = kernelc;

namespace {

void check_across_files() {
  const std::unique_ptr<shape> square(make_square(5));
  std::vector<int> values{1, 2};
  offset = 100;
  gpu::launch(add_area, {.block = 2}, *square, values);
  CHECK(values == std::vector{128, 131});
  CHECK_THROWS(gpu::kernel_error, "add_area", gpu::launch(add_area, {.block = 3}, *square, values));
  CHECK_THROWS(gpu::launch_error, "1024", gpu::launch(add_area, {.block = 2000}, *square, values));
}

void check_device() {
  const gpu::device_scope scope(0);
  const gpu::device device = gpu::current_device();
  CHECK(!device.name().empty());
  CHECK_EQ(device.properties().max_threads_per_block, 1024);
  CHECK_EQ(device.memory().total, device.properties().total_memory);
  const gpu::occupancy_info fill = gpu::occupancy(halve, 256);
  CHECK_EQ(fill.blocks_per_device, fill.blocks_per_multiprocessor * device.properties().multiprocessors);
}

void check_streams() {
  gpu::buffer<float> x(std::vector<float>(100, 64));
  const gpu::statistics before = gpu::stats();
  gpu::stream work({.priority = 0, .blocking = true});
  CHECK(work.is_blocking());
  gpu::event start;
  gpu::event stop({.timing = true, .blocking = true});
  start.record(work);
  for (int i = 0; i < 3; ++i)
    gpu::launch_async(work, halve, gpu::cover(x.size()), x);
  stop.record(work);
  CHECK(gpu::elapsed_ms(start, stop) >= 0);
  CHECK_EQ(gpu::stats().launches - before.launches, 3);

  gpu::graph step([&] { gpu::launch(halve, gpu::cover(x.size()), x); });
  step.run();
  std::vector<float, gpu::pinned_allocator<float>> pinned(2);
  x.slice(10, 2).copy_to(pinned);
  CHECK_EQ(pinned[1], 4);
}

void check_embedding() {
  kernelc_buffer* memory = nullptr;
  const kernelc_hooks none{};
  int value = 7;
  CHECK_EQ(kernelc_set_hooks(&none), KERNELC_OK);
  CHECK_EQ(kernelc_allocate(sizeof value, &memory), KERNELC_OK);
  CHECK_EQ(kernelc_buffer_argument(memory).bytes, sizeof value);
  CHECK_EQ(kernelc_write(memory, 0, &value, sizeof value), KERNELC_OK);
  CHECK_EQ(kernelc_free(memory), KERNELC_OK);
  CHECK_THROWS(gpu::compile_error, "no-such-compiler",
               gpu::library::compile("", {.compiler = "./no-such-compiler", .cache_folder = "cache"}));
  CHECK_THROWS(gpu::error, "", gpu::module::from_ptx("not PTX"));
}

void check_plans() {
  namespace plans = gpu::plans;
  const plans::value x = plans::input("x", plans::dtype::f32, {1, 2});
  const plans::value y = relu(matmul(x, plans::constant(std::vector{1.F, -1.F, 2.F, -2.F}, {2, 2})) + 1);
  plans::plan layer({y});
  layer.set(x, std::vector{3.F, 4.F});
  layer.run();
  CHECK(layer.get<float>(y) == std::vector{12.F, 0.F});
}

} // namespace

int main() {
  check_entries();
  check_arguments();
  check_services();
  check_across_files();
  check_device();
  check_streams();
  check_embedding();
  check_plans();
}
