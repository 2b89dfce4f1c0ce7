// Asynchronous copies and cache hints. The checking mode poisons whatever the analysis finds unread, so this
// also shows that it sees these accesses.
// RUN: %kernelc -O1 --gpu-arch=sm_75,sm_80 %s -o %t
// RUN: %run %t
// RUN: %kernelc -g --check %s -o %t.checked
// RUN: %cpu %t.checked misaligned
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace gpu = kernelc;
using gpu::cache_hint;

constexpr unsigned threads = 64;

/// Reverses each tile, while the next one arrives. The last is ragged, and gets zeros.
template <unsigned Bytes>
[[kernel]] void reverse_tiles(const std::vector<int>& in, std::vector<int>& out) {
  constexpr std::size_t each = Bytes / sizeof(int);
  constexpr std::size_t tile = threads * each;
  [[shared]] alignas(16) int stages[2][tile];
  const std::size_t own = gpu::thread_idx().x * each;
  const auto fetch = [&](std::size_t index) {
    const std::size_t start = std::min(index * tile + own, in.size() / each * each);
    const std::size_t valid = index * tile + own < in.size() ? in.size() - start : 0;
    gpu::copy_async<Bytes>(&stages[index % 2][own], in.data() + start, valid * sizeof(int));
    gpu::commit_copies();
  };
  fetch(0);
  for (std::size_t index = 0; index < out.size() / tile; ++index) {
    fetch(index + 1);
    gpu::wait_for_copies<1>();
    gpu::sync_threads();
    for (std::size_t i = own; i < own + each; ++i)
      out[index * tile + i] = stages[index % 2][tile - 1 - i];
    gpu::sync_threads();
  }
  gpu::wait_for_copies();
}

template <unsigned Bytes>
void check_tiles() {
  constexpr std::size_t tile = threads * Bytes / sizeof(int);
  std::vector<int> in(3 * tile + 7), out(4 * tile, -1);
  std::iota(in.begin(), in.end(), 1);
  gpu::launch(reverse_tiles<Bytes>, gpu::config{1, threads}, in, out);
  in.resize(out.size());
  for (std::size_t i = 0; i < out.size(); ++i)
    CHECK_EQ(out[i], in[i / tile * tile + tile - 1 - i % tile]);
}

/// A pointer that is copied still leads somewhere, and a source that is not in global memory is copied at once.
[[kernel]] void through_copies(const std::span<int>& target, bool from_local) {
  [[shared]] int* pointer;
  [[shared]] int amount;
  const int local = static_cast<int>(target.size());
  gpu::copy_async<8>(&pointer, &target);
  gpu::copy_async<4>(&amount, from_local ? &local : target.data() + 1);
  gpu::commit_copies();
  gpu::wait_for_copies();
  *pointer += amount;
}

struct alignas(16) wide {
  int words[8];
  bool operator==(const wide&) const = default;
};

template <class T>
[[kernel]] void move_hinted(const std::vector<T>& in, std::vector<T>& out) {
  gpu::prefetch(in.data() + 1000000);
  gpu::store_hinted<cache_hint::all_levels>(&out[0], gpu::load_hinted<cache_hint::all_levels>(&in[4]));
  gpu::store_hinted<cache_hint::l2_only>(&out[1], gpu::load_hinted<cache_hint::l2_only>(&in[3]));
  gpu::store_hinted<cache_hint::streaming>(&out[2], gpu::load_hinted<cache_hint::streaming>(&in[2]));
  gpu::store_hinted<cache_hint::write_through>(&out[3], gpu::load_hinted<cache_hint::last_use>(&in[1]));
  // Hinted and plain accesses keep their order.
  out[4] = in[1];
  gpu::store_hinted<cache_hint::streaming>(&out[4], gpu::load_hinted<cache_hint::read_only>(&in[0]));
}

template <class T>
void check_hints(std::vector<T> in) {
  std::vector<T> out(in.size());
  gpu::launch(move_hinted<T>, gpu::config{1, 1}, in, out);
  CHECK(std::equal(out.begin(), out.end(), in.rbegin()));
}

/// The kernel itself fills these, which the promise of `read_only` must not hide.
[[kernel]] void read_own(std::array<int, 64> by_value, int index, int& out) {
  [[shared]] int common[64];
  int local[64];
  for (int i = 0; i < 64; ++i)
    local[i] = 100 * index * i, common[i] = 10000 * i;
  out = gpu::load_hinted<cache_hint::read_only>(&by_value[index]) +
        gpu::load_hinted<cache_hint::read_only>(&local[index]) +
        gpu::load_hinted<cache_hint::read_only>(&common[index]);
}

/// Hints may be given for memory of every kind.
[[kernel]] void hint_everywhere(std::array<int, 8> by_value, int index, int& out) {
  static constexpr int table[] = {3, 1, 4, 1, 5};
  [[shared]] int common[8];
  int local[8] = {};
  gpu::prefetch(nullptr), gpu::prefetch(&by_value), gpu::prefetch(table), gpu::prefetch(common),
      gpu::prefetch(local);
  gpu::store_hinted<cache_hint::write_through>(&common[index],
                                               gpu::load_hinted<cache_hint::last_use>(&by_value[index]));
  gpu::store_hinted<cache_hint::streaming>(&local[index],
                                           gpu::load_hinted<cache_hint::l2_only>(&table[index]));
  out = 10 * gpu::load_hinted<cache_hint::streaming>(&common[index]) +
        gpu::load_hinted<cache_hint::all_levels>(&local[index]);
}

[[kernel]] void copy_part(const int& in, std::ptrdiff_t valid_bytes, int& out) {
  [[shared]] int staged;
  gpu::copy_async<4>(&staged, &in, valid_bytes);
  gpu::commit_copies();
  gpu::wait_for_copies();
  out = staged;
}

int part_of(int word, std::ptrdiff_t valid_bytes) {
  int out = -1;
  gpu::launch(copy_part, gpu::config{1, 1}, word, valid_bytes, out);
  return out;
}

[[kernel]] void copy_from(const std::vector<int>& in, int start, int& out) {
  [[shared]] alignas(16) int staged[4];
  gpu::copy_async<16>(staged, &in[start]);
  gpu::commit_copies();
  gpu::wait_for_copies();
  out = staged[3];
}

int main(int argc, char**) {
  check_tiles<4>();
  check_tiles<8>();
  check_tiles<16>();

  std::vector<int> target = {100, 20, 0};
  gpu::launch(through_copies, gpu::config{1, 1}, std::span<int>(target), true);
  gpu::launch(through_copies, gpu::config{1, 1}, std::span<int>(target), false);
  CHECK_EQ(target[0], 123);

  check_hints<signed char>({-1, 2, -3, 4, 5});
  check_hints<short>({-1, 2, -300, 4, 5});
  check_hints<float>({1, 2, 3, 4, 5});
  check_hints<double>({0.1, 0.2, 0.3, 0.4, 0.5});
  check_hints<wide>({{1, 2, 3, 4, 5, 6, 7, 8}, {2}, {3}, {4}, {8, 7, 6, 5, 4, 3, 2, 1}});
  CHECK_EQ(gpu::load_hinted<cache_hint::streaming>(target.data()), 123);

  int total = 0;
  gpu::launch(read_own, gpu::config{1, 1}, std::array<int, 64>{5, 6, 7}, 2, total);
  CHECK_EQ(total, 20407);
  gpu::launch(hint_everywhere, gpu::config{1, 1}, std::array<int, 8>{5, 6, 7}, 2, total);
  CHECK_EQ(total, 74);

  CHECK_EQ(part_of(0x04030201, 3), 0x030201);
  CHECK_EQ(part_of(0x04030201, -4), 0);
  CHECK_EQ(part_of(0x04030201, std::ptrdiff_t{1} << 32), 0x04030201);

  const std::vector<int> eight = {0, 1, 2, 3, 4, 5, 6, 7};
  int last = 0;
  gpu::launch(copy_from, gpu::config{1, 1}, eight, 4, last);
  CHECK_EQ(last, 7);
  if (argc > 1)
    CHECK_THROWS(gpu::kernel_error, "not a multiple of 16",
                 gpu::launch(copy_from, gpu::config{1, 1}, eight, 1, last));
}
