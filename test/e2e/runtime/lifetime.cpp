// Launches before and after main, around forks, from libraries that come and go, and many times.
// RUN: %kernelc -shared -fPIC -DAMOUNT=1 %S/Inputs/plugin.cpp -o %t.one.so
// RUN: %kernelc -shared -fPIC -DAMOUNT=100 %S/Inputs/plugin.cpp -o %t.hundred.so
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t %t.one.so %t.hundred.so | FileCheck %s
// CHECK: launched after main
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

namespace gpu = kernelc;

[[kernel]] void increment(std::span<int> values) { ++values[0]; }

int incremented(int value) {
  gpu::launch(increment, {}, std::span(&value, 1));
  return value;
}

template <class Action>
bool passes_in_child(Action action) {
  const pid_t child = fork();
  if (child == 0) {
    action();
    std::exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// Made before the device is first used, so destroyed after whatever that registers.
struct last_words {
  std::optional<gpu::buffer<int>> kept;

  ~last_words() {
    if (!kept || getpid() != owner)
      return;
    gpu::launch(increment, {}, *kept);
    CHECK_EQ(kept->to_vector()[0], 42);
    std::puts("launched after main");
  }
  const pid_t owner = getpid();
} at_exit;

const bool early_fork_works = passes_in_child([] {
  const char* setting = std::getenv("KERNELC_DEVICE");
  const std::string chosen = setting != nullptr ? setting : "";
  setenv("KERNELC_DEVICE", "tpu", 1);
  CHECK_THROWS(gpu::error, "KERNELC_DEVICE is 'tpu', but must be cuda, cuda:N or cpu", incremented(1));
  setenv("KERNELC_DEVICE", chosen.c_str(), 1);
  CHECK_EQ(incremented(1), 2);
});
const int before_main = incremented(1);

void libraries_reload(char** paths) {
  const gpu::stream work;
  auto total = gpu::buffer<int>::zeros(1);
  std::optional<gpu::graph> stale;
  for (int round = 0; round < 10; ++round) {
    void* library = dlopen(paths[round % 2], RTLD_NOW);
    CHECK(library != nullptr);
    const auto enqueue =
        reinterpret_cast<void (*)(const gpu::stream&, std::span<int>)>(dlsym(library, "enqueue"));
    enqueue(work, total);
    stale.emplace([&] { enqueue(work, total); });
    dlclose(library);
    CHECK_EQ(incremented(round), round + 1);
  }
  work.synchronize();
  CHECK_EQ(total.to_vector()[0], 505);
  CHECK_THROWS(gpu::error, "unloaded", stale->run());
}

void memory_stays_flat() {
  const auto held = [] {
    const gpu::memory_info device = gpu::current_device().memory();
    return mallinfo2().uordblks + device.used + device.cached;
  };
  auto count = gpu::buffer<int>::zeros(1);
  const auto launch_many = [&](int launches) {
    for (int round = 0; round < launches; round += 2) {
      gpu::launch_async(gpu::current_stream(), increment, {}, count);
      CHECK_EQ(incremented(round), round + 1);
      const gpu::buffer<int> temporary(100);
    }
  };
  launch_many(1000);
  const std::size_t before = held();
  launch_many(100'000);
  CHECK(held() < before + 200'000);
  CHECK_EQ(count.to_vector()[0], 50'500);
}

int main(int, char** arguments) {
  CHECK(early_fork_works);
  CHECK_EQ(before_main, 2);
  at_exit.kept.emplace(std::vector{41});
  CHECK(passes_in_child([] {
    CHECK_THROWS(gpu::driver_error, "forked", incremented(1));
    CHECK_THROWS(gpu::driver_error, "forked", at_exit.kept->to_vector());
    at_exit.kept.reset();
  }));
  libraries_reload(arguments + 1);
  memory_stays_flat();
}
