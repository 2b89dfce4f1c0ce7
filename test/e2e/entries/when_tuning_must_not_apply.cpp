// Each assumption of the tuned entry, broken in turn.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <kernelc/kernelc.hpp>
#include <numeric>
#include <span>
#include <vector>
namespace gpu = kernelc;

constexpr gpu::config one_thread{.grid = 1, .block = 1};

[[kernel]] void accumulate(std::span<const int> in, std::span<int> sum) {
  for (const int& value : in)
    sum[0] += value;
}

void overlapping_arguments() {
  std::vector<int> host{1, 2, 3, 4};
  gpu::buffer<int> device(host);
  gpu::launch(accumulate, one_thread, host, std::span(host).subspan(2));
  CHECK_EQ(host[2], 16);
  gpu::launch(accumulate, one_thread, device, std::span<int>(device).subspan(2));
  CHECK_EQ(device.to_vector()[2], 16);
  gpu::launch(accumulate, one_thread, device.slice(0, 2), device.slice(1, 1));
  CHECK_EQ(device.to_vector()[1], 6);
}

struct quad {
  int a, b, c, d;
};

[[kernel]] void rotate(const int* in, int* out) {
  quad q{};
  std::memcpy(&q, in, sizeof q);
  q = {q.b, q.c, q.d, q.a};
  std::memcpy(out, &q, sizeof q);
}

void misaligned_arguments() {
  gpu::buffer<int> data(std::vector{0, 1, 2, 3, 4, 0, 0, 0, 0, 0, 0});
  auto out = gpu::buffer<int>::zeros(8);
  gpu::launch(rotate, one_thread, data.data() + 1, out.data() + 3);
  CHECK(out.to_vector() == std::vector({0, 0, 0, 2, 3, 4, 1, 0}));
}

struct cursor {
  int* at;
  int step;
};

[[kernel]] void advance_then_write(cursor& moved, const cursor& seen, std::vector<int>& /*storage*/) {
  moved.at += moved.step;
  moved.step = 5;
  *seen.at = seen.step;
}

void header_changed_through_an_alias() {
  std::vector<int> storage(4);
  cursor c{storage.data(), 2};
  gpu::launch(advance_then_write, one_thread, c, c, storage);
  CHECK(storage == std::vector({0, 0, 5, 0}));
  CHECK(c.at == &storage[2]);
}

[[kernel]] void write_through_copies(std::array<std::span<int>, 3> views, int which, std::uintptr_t tag) {
  auto shuffled = views;
  std::swap(shuffled[which], shuffled[0]);
  shuffled[which / 2][0] = 7;
  const std::uintptr_t tagged = reinterpret_cast<std::uintptr_t>(views[2].data()) | tag;
  *reinterpret_cast<int*>(tagged & ~std::uintptr_t{3}) += 9; // NOLINT(performance-no-int-to-ptr)
}

void pointers_that_lose_their_origin() {
  std::vector<int> a(1);
  std::vector<int> b(1);
  std::vector<int> c(1);
  gpu::launch(write_through_copies, one_thread, {a, b, c}, 1, 1);
  CHECK(a[0] == 0 && b[0] == 7 && c[0] == 9);
}

[[kernel]] void pass_around(std::span<int> ring) {
  const unsigned t = gpu::thread_idx().x;
  for (int round = 0; round < 3; ++round) {
    const int mine = ring[t];
    gpu::sync_threads();
    ring[(t + 1) % 64] = mine;
    gpu::sync_threads();
  }
}

void values_do_not_outlive_barriers() {
  std::vector<int> ring(64);
  std::iota(ring.begin(), ring.end(), 0);
  gpu::launch(pass_around, {.grid = 1, .block = 64}, ring);
  for (int t = 0; t < 64; ++t)
    CHECK_EQ(ring[(t + 3) % 64], t);
}

[[kernel]] void dot(std::span<const float> x, std::span<float> y) {
  float sum = y[0];
  for (const float value : x)
    sum = (sum * 0.999F) + (value * value) - (value * 0.3F);
  y[0] = sum;
}

void both_entries_round_alike() {
  std::vector<float> data(1001);
  for (std::size_t i = 0; i < data.size(); ++i)
    data[i] = 1.0F / static_cast<float>(i + 3);
  std::vector<float> apart{data[1000]};
  gpu::launch(dot, one_thread, data, apart);
  gpu::launch(dot, one_thread, data, std::span(data).subspan(1000));
  CHECK_EQ(apart[0], data[1000]);
}

[[kernel]] void last_thread(std::size_t last, std::size_t& out) {
  if (gpu::global_id() == last)
    out = gpu::global_id();
}

void grids_past_32_bits() {
  const std::size_t count = (std::size_t{1} << 32) + 1024;
  std::size_t found = 0;
  gpu::launch(last_thread, gpu::cover(count, 1024), count - 1, found);
  CHECK_EQ(found, count - 1);
}

int main() {
  overlapping_arguments();
  misaligned_arguments();
  header_changed_through_an_alias();
  pointers_that_lose_their_origin();
  values_do_not_outlive_barriers();
  both_entries_round_alike();
  grids_past_32_bits();
}
