// A kernel's [[shared]] variables may take all that the device has, beside dynamic shared memory.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
// RUN: %kernelc -g %s -o %t.debug
// RUN: %cpu %t.debug
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/occupancy.hpp>

#include <cstdint>
#include <numeric>
#include <vector>

namespace gpu = kernelc;

constexpr unsigned threads = 64;

/// Fills the memory with `value`, if `is_filling`. Otherwise counts this thread's share of the words that differ.
int visit(std::span<int> words, int value, bool is_filling) {
  int wrong = 0;
  for (std::size_t i = gpu::thread_idx().x; i < words.size(); i += threads)
    if (is_filling)
      words[words.size() - 1 - i] = value;
    else
      wrong += words[i] != value;
  return wrong;
}

/// Kernels with different layouts call this one function.
[[gnu::noinline]] int visit_common(bool is_filling) {
  [[shared]] int common[100];
  return visit(common, 1, is_filling) + visit(gpu::dynamic_shared<int>(), 2, is_filling);
}

struct alignas(256) line {
  char bytes[256];
};

template <int Words>
[[kernel]] void fill_and_check(int which, int& wrong, std::size_t& dynamic_bytes) {
  [[shared]] int odd[3];
  [[shared]] alignas(1024) int front[Words];
  [[shared]] int back[Words];
  static int* const buffers[] = {front, back};
  for (const bool is_filling : {true, false}) {
    gpu::atomic_add(wrong, visit(odd, 3, is_filling) + visit({buffers[which], Words}, 4, is_filling) +
                               visit(back, 5, is_filling) + visit_common(is_filling));
    gpu::sync_threads();
  }
  const volatile auto front_address = reinterpret_cast<std::uintptr_t>(front);
  const volatile auto dynamic_address = reinterpret_cast<std::uintptr_t>(gpu::dynamic_shared<line>().data());
  gpu::atomic_add(wrong, front_address % 1024 != 0 || dynamic_address % alignof(line) != 0);
  if (gpu::global_id() == 0)
    dynamic_bytes = gpu::dynamic_shared<char>().size();
}

template <int Words>
void check_kernel(std::size_t asked) {
  int wrong = 0;
  std::size_t dynamic_bytes = 1;
  gpu::launch(fill_and_check<Words>, gpu::config{3, threads, asked}, 0, wrong, dynamic_bytes);
  CHECK_EQ(wrong, 0);
  CHECK_EQ(dynamic_bytes, asked);
}

/// No device has room for both arrays, and none needs both.
[[kernel]] void one_for_each_device(int& wrong) {
  [[shared]] int on_gpu[15000], on_cpu[50000];
  for (const bool is_filling : {true, false}) {
    gpu::atomic_add(wrong, gpu::on_gpu() ? visit(on_gpu, 1, is_filling) : visit(on_cpu, 2, is_filling));
    gpu::sync_threads();
  }
}

int main() {
  const std::size_t limit = gpu::current_device().properties().max_shared_bytes;
  check_kernel<10>(512);
  check_kernel<7000>(0);
  check_kernel<7000>(4096);
  if (limit >= 227 * 1024) {
    check_kernel<28000>(4096);
    CHECK_EQ(gpu::occupancy(fill_and_check<28000>, threads).blocks_per_multiprocessor, 1);
  }
  CHECK_THROWS(gpu::launch_error, "of static shared memory exceed the", check_kernel<7000>(limit - 50000));

  int wrong = 0;
  gpu::launch(one_for_each_device, gpu::config{2, threads}, wrong);
  CHECK_EQ(wrong, 0);
}
