// Indices, barriers, shared memory, shuffles, ballots and atomics.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace gpu = kernelc;

struct position {
  gpu::dim3 thread, block, block_dim, grid_dim;
  std::size_t id, size;
  unsigned lane;
};

[[kernel]] void locate(std::vector<position>& out) {
  const gpu::dim3 t = gpu::thread_idx(), b = gpu::block_idx(), n = gpu::block_dim(), g = gpu::grid_dim();
  const unsigned block = b.x + g.x * (b.y + g.y * b.z);
  out[t.x + n.x * (t.y + n.y * (t.z + n.z * block))] = {
      t, b, n, g, gpu::global_id(), gpu::global_size(), gpu::lane_id()};
}

void indices_cover_three_axes() {
  std::vector<position> out(2 * 3 * 4 * 60);
  gpu::launch(locate, {.grid = {2, 3, 4}, .block = {5, 4, 3}}, out);
  for (unsigned i = 0; i < out.size(); ++i) {
    const unsigned t = i % 60, b = i / 60;
    CHECK(out[i].thread == gpu::dim3(t % 5, t / 5 % 4, t / 20));
    CHECK(out[i].block == gpu::dim3(b % 2, b / 2 % 3, b / 6));
    CHECK(out[i].block_dim == gpu::dim3(5, 4, 3) && out[i].grid_dim == gpu::dim3(2, 3, 4));
    CHECK_EQ(out[i].id, b % 2 * 5 + t % 5);
    CHECK_EQ(out[i].size, 10);
    CHECK_EQ(out[i].lane, t % 32);
  }
}

int reversed_in_block(int value) {
  [[shared]] int tile[96];
  tile[gpu::thread_idx().x] = value;
  gpu::sync_threads();
  return tile[95 - gpu::thread_idx().x];
}

[[kernel]] void reverse_then_rotate(std::vector<int>& values) {
  const std::span<double> spare = gpu::dynamic_shared<double>();
  const unsigned t = gpu::thread_idx().x;
  spare[t] = reversed_in_block(values[gpu::global_id()]);
  gpu::sync_threads();
  values[gpu::global_id()] = static_cast<int>(spare[(t + 1) % spare.size()]);
}

void shared_memory_belongs_to_a_block() {
  std::vector<int> values(5 * 96);
  std::iota(values.begin(), values.end(), 0);
  gpu::launch(reverse_then_rotate, {.grid = 5, .block = 96, .shared_bytes = 96 * sizeof(double) + 3}, values);
  for (int i = 0; i < 5 * 96; ++i)
    CHECK_EQ(values[i], i / 96 * 96 + 95 - (i + 1) % 96);
}

struct padded {
  char letter;
  double number;
};

struct exchanged {
  padded picked;
  std::uint64_t up;
  short down;
  float across;
  int broadcast;
  unsigned odd, low_half;
};

[[kernel]] void exchange(std::vector<exchanged>& out) {
  const unsigned lane = gpu::lane_id();
  exchanged& mine = out[gpu::global_id()];
  mine.picked = gpu::shuffle(padded{static_cast<char>('A' + lane), lane * 0.5}, 31 - lane);
  mine.up = gpu::shuffle_up(std::uint64_t{lane} << 40, 3);
  mine.down = gpu::shuffle_down(static_cast<short>(-lane), 2);
  mine.across = gpu::shuffle_xor(lane + 0.25F, 5);
  int only_in_lane_seven;
  if (lane == 7)
    only_in_lane_seven = 42;
  mine.broadcast = gpu::shuffle(only_in_lane_seven, 7);
  if (lane < 16)
    mine.low_half = gpu::ballot(lane >= 8, 0xffff);
  gpu::sync_warp();
  if (lane >= 20)
    return;
  mine.odd = gpu::ballot(lane % 2 == 1);
}

void lanes_exchange_values() {
  std::vector<exchanged> out(64);
  gpu::launch(exchange, gpu::cover(64, 64), out);
  for (int i = 0; i < 64; ++i) {
    const int lane = i % gpu::warp_size;
    CHECK(out[i].picked.letter == 'A' + 31 - lane && out[i].picked.number == (31 - lane) * 0.5);
    CHECK_EQ(out[i].up >> 40, lane < 3 ? lane : lane - 3);
    CHECK_EQ(out[i].down, lane > 29 ? -lane : -lane - 2);
    CHECK_EQ(out[i].across, (lane ^ 5) + 0.25F);
    CHECK_EQ(out[i].broadcast, 42);
    CHECK_EQ(out[i].low_half, lane < 16 ? 0xff00 : 0);
    CHECK_EQ(out[i].odd, lane < 20 ? 0xaaaaa : 0);
  }
}

template <class T>
struct counters {
  T sum = 0, least = 1000, most = 0, swapped = 0, retried = 0, all = 127, any = 0, parity = 0;
};

template <class T>
[[kernel]] void count(counters<T>& c, std::vector<T>& tickets, std::vector<T>& displaced) {
  const std::size_t i = gpu::global_id();
  tickets[i] = gpu::atomic_add(c.sum, 1);
  gpu::atomic_min(c.least, static_cast<int>(i) + (std::is_signed_v<T> ? -5 : 5));
  gpu::atomic_max(c.most, i);
  displaced[i] = gpu::atomic_exchange(c.swapped, i + 1);
  for (T seen = 0, old; (old = gpu::atomic_cas(c.retried, seen, seen + 2)) != seen;)
    seen = old;
  if constexpr (std::is_integral_v<T>) {
    gpu::atomic_and(c.all, ~(1 << i % 5));
    gpu::atomic_or(c.any, T{1} << i % 7);
    gpu::atomic_xor(c.parity, i + 1);
  }
}

template <class T>
void atomics_lose_no_update() {
  constexpr int n = 1024;
  counters<T> c;
  std::vector<T> tickets(n), displaced(n);
  gpu::launch(count<T>, gpu::cover(n), c, tickets, displaced);
  displaced.push_back(c.swapped);
  std::ranges::sort(tickets);
  std::ranges::sort(displaced);
  for (int i = 0; i < n; ++i)
    CHECK(tickets[i] == T(i) && displaced[i + 1] == T(i + 1));
  CHECK(c.sum == n && c.least == T(std::is_signed_v<T> ? -5 : 5) && c.most == n - 1 && c.retried == 2 * n);
  if constexpr (std::is_integral_v<T>)
    CHECK(c.all == 96 && c.any == 127 && c.parity == n);
}

int main() {
  indices_cover_three_axes();
  shared_memory_belongs_to_a_block();
  lanes_exchange_values();
  atomics_lose_no_update<int>();
  atomics_lose_no_update<unsigned>();
  atomics_lose_no_update<long>();
  atomics_lose_no_update<unsigned long long>();
  atomics_lose_no_update<float>();
  atomics_lose_no_update<double>();
  CHECK_THROWS(gpu::error, "", gpu::sync_threads());
}
