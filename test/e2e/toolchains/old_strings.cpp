// libstdc++'s old string ABI, which older builds of PyTorch need.
// RUN: %kernelc -D_GLIBCXX_USE_CXX11_ABI=0 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <cstring>
#include <map>
#include <stdexcept>
#include <vector>

namespace gpu = kernelc;

int main() {
  const gpu::device device = gpu::current_device();
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the copy is under test.
  const gpu::device_properties properties = device.properties();
  CHECK(properties.max_threads_per_block == 1024);
  CHECK(!device.name().empty() && device.name().size() == std::strlen(properties.name.c_str()));

  const std::map<int, int> squares = {{0, 0}, {1, 1}, {2, 4}};
  std::vector<int> found(3);
  const auto look_up = [&](std::size_t i) { found[i % 3] = squares.at(static_cast<int>(i)); };
  gpu::parallel_for(3, look_up);
  CHECK(found[2] == 4);
  CHECK_THROWS(gpu::kernel_error, "map::at", gpu::parallel_for(4, look_up));
}
