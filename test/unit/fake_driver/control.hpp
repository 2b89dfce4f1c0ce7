// How a test steers the stand-in for CUDA's driver, and sees what was done to it.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

namespace fake_driver {

struct launch {
  const std::string& module_text;
  const std::string& name;
  unsigned block_threads;
  void** parameters;
  unsigned blocks;
};

struct control {
  /// The call that this many calls from now fails with `failure`. Zero for none.
  std::atomic<long> fail_in = 0;
  int failure = 999;
  std::string failed_call;
  int init_result = 0;
  int version = 11080;
  /// While set, enqueued work runs only when something waits for it.
  std::atomic<bool> is_slow = true;
  std::size_t free_bytes = std::size_t{1} << 30;
  /// If set, the next allocation lies here, in memory that the test owns.
  void* next_address = nullptr;
  /// The largest block of code that has no `.maxntid`.
  int max_threads = 1024;
  /// What events read when they are recorded. `on_launch` may advance it.
  double milliseconds = 0;
  /// How many blocks of a module's code fit on a multiprocessor, if that is to depend on the code.
  std::function<int(const std::string& module_text)> active_blocks;
  /// Called for each launch; returns what the kernel does when it runs.
  std::function<std::function<void()>(const launch&)> on_launch;

  // What exists now.
  std::atomic<int> allocations = 0;
  std::atomic<int> streams = 0;
  std::atomic<int> events = 0;
  std::atomic<int> graphs = 0;
  std::atomic<int> modules = 0;
  std::size_t pinned_bytes = 0;
  std::size_t peak_pinned_bytes = 0;
  std::size_t stack_size = 1024;
  std::size_t print_buffer_size = std::size_t{1} << 20;
  std::atomic<int> compilations = 0;
  /// Modules that were loaded as PTX, which the driver compiles while all launches wait.
  std::atomic<int> compilations_that_block = 0;
};

} // namespace fake_driver

extern "C" fake_driver::control* fake_driver_control();
