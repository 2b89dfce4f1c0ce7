// Tables of shared memory's addresses, and its alignment.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: %kernelc -O0 -g %s -o %t.debug
// RUN: %cpu %t.debug
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>
namespace gpu = kernelc;

constexpr unsigned threads = 32;

/// Moves each thread's number to its neighbour, from one buffer to the other, `rounds` times.
template <class Buffer>
int rotate(int rounds, Buffer buffer) {
  const unsigned thread = gpu::thread_idx().x;
  buffer(0)[thread] = static_cast<int>(gpu::global_id());
  for (int round = 0; round < rounds; ++round) {
    gpu::sync_threads();
    buffer((round + 1) % 2)[thread] = buffer(round % 2)[(thread + 1) % threads];
  }
  return buffer(rounds % 2)[thread];
}

[[kernel]] void local_table(std::span<int> out, int rounds) {
  [[shared]] int a[threads];
  [[shared]] int b[threads];
  int* const buffers[] = {a, b};
  out[gpu::global_id()] = rotate(rounds, [&](int which) { return buffers[which]; });
}

int offset = 0; // Travels, unlike what stands beside it in the table.

[[kernel]] void nested_tables(std::span<int> out, int rounds) {
  [[shared]] int a[threads];
  [[shared]] int b[2][threads];
  struct level {
    int* direct;
    const level* next;
    const int* offset;
    short index;
  };
  static const level inner[] = {{a, nullptr, &offset, 0}, {b[1], nullptr, &offset, 1}};
  static const level outer[] = {{b[0], inner, &offset, 0}, {b[0], inner, &offset, 1}};
  out[gpu::global_id()] = rotate(
      rounds, [](int which) { return outer[which].next[outer[which].index].direct + *outer[which].offset; });
}

[[gnu::noinline]] int* const* table_of_callee() {
  [[shared]] int a[threads];
  [[shared]] int b[threads];
  static int* const buffers[] = {a, b};
  return buffers;
}

[[gnu::noinline]] int* element(int* const* table, int which) { return table[which]; }

[[kernel]] void returned_table(std::span<int> out, int rounds) {
  int* const* buffers = table_of_callee();
  out[gpu::global_id()] = rotate(rounds, [&](int which) { return element(buffers, which); });
}

struct ring_link {
  int* buffer;
  const ring_link* other;
};

[[kernel]] void ring_of_tables(std::span<int> out, int rounds) {
  [[shared]] int a[threads];
  [[shared]] int b[threads];
  static const ring_link ring[2] = {{a, &ring[1]}, {b, &ring[0]}};
  out[gpu::global_id()] = rotate(rounds, [](int which) { return ring[1 - which].other->buffer; });
}

/// The optimiser makes a table of this switch.
[[kernel]] void switch_over_dynamic(std::span<int> out, int rounds) {
  out[gpu::global_id()] = rotate(rounds, [&](int which) {
    int* base = gpu::dynamic_shared<int>().data();
    switch (which + rounds) {
    case 5:
      return base + 3 * threads;
    case 6:
      return base + threads;
    case 7:
      return base + 4 * threads;
    case 8:
      return base + 2 * threads;
    default:
      return base;
    }
  });
}

/// A pointer that a kernel reads from an argument need not lead to global memory.
[[kernel]] void published(std::span<int*> slots, std::span<int> out) {
  [[shared]] int numbers[threads];
  const unsigned thread = gpu::thread_idx().x;
  if (thread == 0)
    std::atomic_ref(slots[0]).store(numbers);
  numbers[thread] = static_cast<int>(thread);
  gpu::sync_threads();
  out[thread] = slots[0][threads - 1 - thread];
}

template <auto Kernel>
void check_rotation() {
  std::vector<int> out(std::size_t{4} * threads);
  gpu::launch(Kernel, {.grid = 4, .block = threads, .shared_bytes = 5 * sizeof(int) * threads}, out, 5);
  for (unsigned i = 0; i < out.size(); ++i)
    CHECK_EQ(out[i], i / threads * threads + (i + 5) % threads);
}

template <std::size_t Alignment>
struct alignas(Alignment) line {
  char first;
};

/// The optimiser would answer a question about alignment from the type, so the host asks it.
template <std::size_t Alignment>
[[kernel]] void addresses(std::vector<std::uintptr_t>& out) {
  [[shared]] volatile char before;
  [[shared]] line<Alignment> fixed;
  [[shared]] volatile char after;
  before = 1;
  after = 1;
  out[0] = reinterpret_cast<std::uintptr_t>(&fixed);
  out[1] = reinterpret_cast<std::uintptr_t>(gpu::dynamic_shared<line<Alignment>>().data());
  out[2] = reinterpret_cast<std::uintptr_t>(gpu::dynamic_shared<char>().data());
  out[3] = gpu::dynamic_shared<line<Alignment>>().size();
}

template <std::size_t Alignment>
void check_alignment() {
  std::vector<std::uintptr_t> out(4);
  gpu::launch(addresses<Alignment>, {.grid = 1, .block = 1, .shared_bytes = 2 * Alignment}, out);
  CHECK_EQ(out[0] % Alignment, 0);
  CHECK_EQ(out[1] % Alignment, 0);
  CHECK_EQ(out[2], out[1]);
  CHECK_EQ(out[3], 2);
}

int main() {
  check_rotation<local_table>();
  check_rotation<nested_tables>();
  check_rotation<returned_table>();
  check_rotation<ring_of_tables>();
  check_rotation<switch_over_dynamic>();

  gpu::buffer<int*> slots(1);
  std::vector<int> out(threads);
  gpu::launch(published, {.grid = 1, .block = threads}, slots, out);
  CHECK_EQ(out[0], threads - 1);

  check_alignment<64>();
  check_alignment<1024>();
}
