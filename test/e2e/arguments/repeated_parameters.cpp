// Against the stand-in for CUDA's driver: a launch that skips the walk passes what a fresh one would.
// UNSUPPORTED: bundle
// RUN: %kernelc -I%root/test/unit %s -o %t
// RUN: env KERNELC_DEVICE=cuda LD_LIBRARY_PATH=%fake_driver %t
#include "check.hpp"
#include "fake_driver/control.hpp"

#include <kernelc/kernelc.hpp>

#include <dlfcn.h>

#include <string>
#include <vector>

namespace gpu = kernelc;

namespace {

struct step {
  short sign, amount;
};

[[kernel]] void add(const int* from, std::span<int> to, step by, const int& factor) {
  to[0] = *from + by.sign * by.amount * factor + static_cast<int>(to.size());
}

/// The entry's name, and the bytes of each parameter that the PTX declares.
std::string describe(const fake_driver::launch& launch) {
  const std::string& ptx = launch.module_text;
  const std::size_t start = ptx.find(".entry " + launch.name + "(");
  std::string text = launch.name;
  void** parameter = launch.parameters;
  for (std::size_t at = start; (at = ptx.find(".param .", at + 1)) < ptx.find(')', start);)
    text.append(static_cast<const char*>(*parameter++), std::stoul(ptx.substr(at + 9, 2)) / 8);
  return text;
}

} // namespace

int main() {
  gpu::buffer<int> a(4), b(4);
  std::string last;
  auto* driver = reinterpret_cast<decltype(&fake_driver_control)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_driver_control"))();
  driver->on_launch = [&](const fake_driver::launch& launch) {
    last = describe(launch);
    return [] {};
  };

  const gpu::stream queue;
  int general = 0;
  for (short i = 0; i < 32; ++i) {
    const int factor = 3 * i;
    auto launch_on = [&](const gpu::stream& on) {
      gpu::launch_async(on, add, {}, i / 2 % 2 == 0 ? a : b, std::span(b).first(1 + i / 8 % 2),
                        {static_cast<short>(-i), i}, factor);
      return last;
    };
    const std::string repeated = launch_on(queue);
    general += repeated.find("_general") != std::string::npos ? 1 : 0;
    // The general entry reads `factor` from an image, which lies elsewhere on each stream.
    if (i / 2 % 2 == 0)
      CHECK(repeated == launch_on(gpu::stream()));
  }
  CHECK_EQ(general, 16);
  driver->on_launch = nullptr;
}
