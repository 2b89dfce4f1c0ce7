// Against the stand-in for CUDA's driver: which launches take the merged entry.
// UNSUPPORTED: bundle
// RUN: %kernelc -I%root/test/unit %s -o %t
// RUN: env KERNELC_DEVICE=cuda LD_LIBRARY_PATH=%fake_driver %t
#include "check.hpp"
#include "fake_driver/control.hpp"

#include <kernelc/kernelc.hpp>

#include <dlfcn.h>

#include <string>

namespace gpu = kernelc;

[[kernel]] void horner(std::span<const float> factors, std::span<float> x) {
  float sum = 0;
  for (const float factor : factors)
    sum = (sum * x[gpu::global_id()]) + factor;
  x[gpu::global_id()] = sum;
}

[[kernel]] void halve(std::span<float> x) { x[gpu::global_id()] /= 2; }

int main() {
  const gpu::buffer<float> factors(4);
  gpu::buffer<float> x(8);
  std::string last;
  auto* driver = reinterpret_cast<decltype(&fake_driver_control)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_driver_control"))();
  driver->on_launch = [&](const fake_driver::launch& launch) {
    last = launch.name + " " + std::to_string(launch.block_threads);
    return [] {};
  };
  const auto chosen = [&](unsigned blocks, unsigned threads, std::span<const float> from) {
    gpu::launch(horner, {.grid = blocks, .block = threads}, from, x);
    return last;
  };
  CHECK_EQ(chosen(10'000, 256, factors), "horner_merged 64");
  CHECK_EQ(chosen(10, 256, factors), "horner 256");
  CHECK_EQ(chosen(10'000, 192, factors), "horner 192");
  CHECK_EQ(chosen(10'000, 130, factors), "horner 130");
  CHECK_EQ(chosen(10'000, 256, x), "horner_general 256");

  for (const auto& [grid, expected] :
       {std::pair(gpu::dim3(10'000), "halve_merged 256"), {10, "halve 256"}, {{3, 10'000}, "halve 256"}}) {
    gpu::launch(halve, {.grid = grid, .block = 256}, x);
    CHECK_EQ(last, expected);
  }
}
