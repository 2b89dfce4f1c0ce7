// Unloading a library waits for its enqueued kernels, and a graph that still holds them says so.
// RUN: %kernelc -shared -fPIC %S/Inputs/plugin.cpp -o %t.so
// RUN: %kernelc %s -o %t
// RUN: %run %t %t.so
#include "check.hpp"

#include <kernelc/buffer.hpp>
#include <kernelc/error.hpp>
#include <kernelc/graph.hpp>

#include <dlfcn.h>

namespace gpu = kernelc;

int main(int, char** arguments) {
  const gpu::stream work;
  auto total = gpu::buffer<int>::zeros(1);
  void* library = dlopen(arguments[1], RTLD_NOW);
  CHECK(library != nullptr);
  const auto enqueue =
      reinterpret_cast<void (*)(const gpu::stream&, std::span<int>)>(dlsym(library, "enqueue"));
  const gpu::graph stale([&] { enqueue(work, total); });
  for (int round = 0; round < 500; ++round)
    enqueue(work, total);
  dlclose(library);
  CHECK(work.is_done());
  CHECK_EQ(total.to_vector()[0], 500);
  CHECK_THROWS(gpu::error, "unloaded", stale.run());
}
