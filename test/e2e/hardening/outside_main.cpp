// Launches work before main and at exit, and buffers may outlive main.
// RUN: %kernelc %s -o %t
// RUN: %run %t | FileCheck %s
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <string>
#include <thread>
#include <vector>

namespace gpu = kernelc;

[[kernel]] void count(gpu::buffer<int>& total, std::vector<std::string>& notes) {
  notes.emplace_back(++total[0], '#');
}

// Constructed before the runtime starts, and so destroyed after anything that the runtime might register.
gpu::buffer<int> total;

void step(const char* when) {
  if (total.empty())
    total = gpu::buffer<int>::zeros(1);
  std::vector<std::string> notes;
  gpu::launch(count, {}, total, notes);
  CHECK_EQ(notes.at(0).size(), total.to_vector()[0]);
  std::printf("%s: %zu\n", when, notes[0].size());
}

struct step_at_end {
  const char* when;
  ~step_at_end() { step(when); }
};

bool is_on_gpu = false;

// CUDA's driver shuts down in an exit handler of its own, which runs before this.
const struct last_step {
  ~last_step() {
    if (is_on_gpu)
      CHECK_THROWS(gpu::driver_error, "the driver has already shut down", step("destructor"));
    else
      step("destructor");
    std::puts("ended");
  }
} last;

// CHECK: constructor: 1
const bool started = (step("constructor"), true);

int main() {
  is_on_gpu = gpu::current_device().kind() == gpu::device_kind::cuda;
  // CHECK-NEXT: thread: 2
  // CHECK-NEXT: end of thread: 3
  std::thread([] {
    static thread_local const step_at_end late{"end of thread"};
    step("thread");
  }).join();
  // CHECK-NEXT: atexit: 4
  // CHECK: ended
  std::atexit([] { step("atexit"); });
  return started ? 0 : 1;
}
