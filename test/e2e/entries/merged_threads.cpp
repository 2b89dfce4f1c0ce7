// Kernels in which one real thread may do the work of four, on grids large enough for that, with ragged edges
// and with blocks that cannot be divided.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
// RUN: %kernelc --emit=ptx %s -o - | FileCheck %s
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <atomic>
#include <span>
#include <vector>

namespace gpu = kernelc;

using input = std::span<const unsigned>;
using output = std::span<unsigned>;

/// An emulated GPU is filled by a small grid.
const int side = gpu::current_device().kind() == gpu::device_kind::cuda ? 1056 : 96;

std::vector<unsigned> noise(int count) {
  std::vector<unsigned> values(count);
  unsigned state = count;
  for (unsigned& value : values)
    value = (state = (state * 1664525) + 1013904223) >> 8;
  return values;
}

int index_x() { return static_cast<int>((gpu::block_idx().x * gpu::block_dim().x) + gpu::thread_idx().x); }
int index_y() { return static_cast<int>((gpu::block_idx().y * gpu::block_dim().y) + gpu::thread_idx().y); }

// The order of the terms matters in all that follows, so a skipped, repeated or moved one shows.
unsigned product_at(int row, int column, int depth, int columns, input a, input b) {
  unsigned hash = 1;
  for (int k = 0; k < depth; ++k)
    hash = (hash * 31) + (a[(row * depth) + k] ^ b[(k * columns) + column]);
  return hash;
}

// CHECK-DAG: .entry product_merged(
[[kernel]] void product(int rows, int columns, int depth, input a, input b, output out) {
  const int row = index_y();
  const int column = index_x();
  if (row < rows && column < columns)
    out[(row * columns) + column] += product_at(row, column, depth, columns, a, b);
}

void rows_share_a_column(int rows, int columns, int depth, gpu::dim3 block) {
  const auto a = noise(rows * depth);
  const auto b = noise(depth * columns);
  std::vector<unsigned> got(static_cast<std::size_t>(rows) * columns, 7);
  gpu::launch(product, gpu::cover({columns, rows}, {block.x, block.y}), rows, columns, depth, a, b, got);
  for (int i = 0; i < rows * columns; ++i)
    CHECK_EQ(got[i], 7 + product_at(i / columns, i % columns, depth, columns, a, b));
}

unsigned hash_of(unsigned key, input table) {
  for (const unsigned entry : table)
    key = (key * 31) + entry;
  return key;
}

// Only after the loop do some threads turn out to have nothing to store.
// CHECK-DAG: .entry search_merged(
[[kernel]] void search(int n, input table, output out) {
  const int i = index_x();
  if (i >= n)
    return;
  if (const unsigned hash = hash_of(i, table); hash % 3 == 0)
    out[i] += hash;
}

void some_threads_store(int n, unsigned block) {
  const auto table = noise(21);
  std::vector<unsigned> got(n, 7);
  gpu::launch(search, gpu::cover(n, block), n, table, got);
  for (int i = 0; i < n; ++i) {
    const unsigned hash = hash_of(i, table);
    CHECK_EQ(got[i], hash % 3 == 0 ? 7 + hash : 7);
  }
}

unsigned window_at(int i, int taps, input signal, input weights) {
  unsigned hash = 1;
  for (int k = 0; k < taps; ++k)
    hash = (hash * 31) + (signal[i + k] * weights[k]);
  return hash;
}

// CHECK-DAG: .entry filter_merged(
[[kernel]] void filter(int n, int taps, input signal, input weights, output out) {
  if (const int i = index_x(); i < n)
    out[i] = window_at(i, taps, signal, weights);
}

void windows_overlap(int n, int taps, unsigned block, int skip) {
  const gpu::buffer<unsigned> signal(noise(skip + n + taps));
  const auto host_signal = signal.to_vector();
  const auto weights = noise(taps);
  std::vector<unsigned> got(n);
  gpu::launch(filter, gpu::cover(n, block), n, taps, input(signal).subspan(skip), weights, got);
  for (int i = 0; i < n; ++i)
    CHECK_EQ(got[i], window_at(skip + i, taps, host_signal, weights));
}

unsigned parting_at(int i, input table, unsigned own) {
  for (const unsigned entry : table) {
    const unsigned common = (entry * entry) ^ (entry >> 3) ^ (entry / 7);
    if ((own + common) % 4 == 0)
      own += table[own % table.size()];
    own = (own * 5) + common;
  }
  for (int k = 0; k < i % 3; ++k)
    own = (own >> 1) + table[own % table.size()];
  return own;
}

// CHECK-DAG: .entry parting_merged(
[[kernel]] void parting(int n, input table, output data, unsigned& odd) {
  const int i = index_x();
  if (i >= n)
    return;
  data[i] = parting_at(i, table, data[i]);
  if (data[i] % 2 != 0)
    gpu::atomic_add(odd, 1);
}

void paths_part_and_meet(int n, unsigned block) {
  const auto table = noise(13);
  const auto before = noise(n);
  auto got = before;
  unsigned odd = 0;
  gpu::launch(parting, gpu::cover(n, block), n, table, got, odd);
  for (int i = 0; i < n; ++i) {
    CHECK_EQ(got[i], parting_at(i, table, before[i]));
    odd -= got[i] % 2;
  }
  CHECK_EQ(odd, 0);
}

void scan_block(int n, output data, unsigned threads) {
  const output sums = gpu::dynamic_shared<unsigned>();
  const unsigned t = gpu::thread_idx().x;
  const int i = index_x();
  sums[t] = i < n ? data[i] : 0;
  for (unsigned distance = 1; distance < threads; distance *= 2) {
    gpu::sync_threads();
    const unsigned before = t >= distance ? sums[t - distance] : 0;
    gpu::sync_threads();
    sums[t] += before;
  }
  if (i < n)
    data[i] = sums[t];
}

// CHECK-DAG: .entry scan_merged(
[[kernel]] void scan(int n, output data) { scan_block(n, data, gpu::block_dim().x); }

[[kernel]] void scan_after_exits(int n, output data) {
  if (index_x() < n)
    scan_block(n, data, gpu::block_dim().x);
}

template <auto Kernel>
void barriers_hold(int n, unsigned block) {
  auto expected = noise(n);
  auto got = expected;
  gpu::config shape = gpu::cover(n, block);
  shape.shared_bytes = block * sizeof(unsigned);
  gpu::launch(Kernel, shape, n, got);
  for (int i = 0; i < n; ++i)
    expected[i] += i % block != 0 ? expected[i - 1] : 0;
  CHECK(got == expected);
}

// CHECK-DAG: .entry tiled_merged(
[[kernel]] void tiled(int n, int depth, input a, input b, output out) {
  [[shared]] unsigned a_tile[16][16];
  [[shared]] unsigned b_tile[16][16];
  const int x = static_cast<int>(gpu::thread_idx().x);
  const int y = static_cast<int>(gpu::thread_idx().y);
  unsigned hash = 1;
  for (int start = 0; start < depth; start += 16) {
    a_tile[y][x] = a[(index_y() * depth) + start + x];
    b_tile[y][x] = b[((start + y) * n) + index_x()];
    gpu::sync_threads();
    for (int k = 0; k < 16; ++k)
      hash = (hash * 31) + (a_tile[y][k] ^ b_tile[k][x]);
    gpu::sync_threads();
  }
  out[(index_y() * n) + index_x()] = hash;
}

void tiles_are_shared() {
  const auto a = noise(side * 48);
  const auto b = noise((side * 48) + 1);
  std::vector<unsigned> got(static_cast<std::size_t>(side) * side);
  gpu::launch(tiled, gpu::cover({side, side}, {16, 16}), side, 48, a, b, got);
  for (int i = 0; i < side * side; ++i)
    CHECK_EQ(got[i], product_at(i / side, i % side, 48, side, a, b));
}

[[kernel]] void from_next_lane(input table, output out) {
  out[index_x()] = gpu::shuffle_xor(parting_at(0, table, index_x()), 1) + gpu::lane_id();
}

void lanes_stay_lanes() {
  const auto table = noise(5);
  std::vector<unsigned> got(static_cast<std::size_t>(side) * side);
  gpu::launch(from_next_lane, gpu::cover(got.size()), table, got);
  for (int i = 0; i < side * side; ++i)
    CHECK_EQ(got[i], parting_at(0, table, i ^ 1) + (i % 32));
}

/// The first thread of each block waits for the one that would come after it in a real thread.
[[kernel]] void wait_for_a_later_warp(input table, output flags) {
  const std::atomic_ref flag(flags[gpu::block_idx().x]);
  const unsigned value = parting_at(0, table, gpu::block_idx().x) | 1;
  if (gpu::thread_idx().x == 0) {
    while (flag.load() != value) {
    }
    flag.store(~value);
  } else if (gpu::thread_idx().x == 64) {
    flag.store(value);
  }
}

void threads_may_wait_for_others() {
  const auto table = noise(5);
  std::vector<unsigned> flags(side * side / 256);
  gpu::launch(wait_for_a_later_warp, {.grid = flags.size(), .block = 256}, table, flags);
  for (unsigned i = 0; i < flags.size(); ++i)
    CHECK_EQ(flags[i], ~(parting_at(0, table, i) | 1));
}

int main() {
  rows_share_a_column(side, side, 20, {32, 8});
  rows_share_a_column(side - 3, side - 5, 37, {32, 8});
  rows_share_a_column(side - 1, side, 3, {8, 16});
  rows_share_a_column(side, side, 5, {32, 6});
  const int n = (side * side) - 2;
  for (const int taps : {0, 1, 4, 7, 16, 31, 40})
    windows_overlap(n, taps, 256, 0);
  windows_overlap(n, 19, 256, 1);
  windows_overlap(n, 19, 100, 0);
  for (const unsigned block : {128, 256, 1024, 96, 250}) {
    paths_part_and_meet(n - 37, block);
    some_threads_store(n - 37, block);
    barriers_hold<scan>(n - 37, block);
  }
  barriers_hold<scan_after_exits>(n - 37, 256);
  tiles_are_shared();
  lanes_stay_lanes();
  if (gpu::current_device().kind() == gpu::device_kind::cuda)
    threads_may_wait_for_others();
}
