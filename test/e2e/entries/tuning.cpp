// Whichever candidates tuning tries, every launch gives the same bits, and tuning comes to an end.
// RUNS ALONE: each of its many waits would take a time slice for every other process on the GPU.
// RUN: %kernelc -O1 %s -o %t
// RUN: %gpu env KERNELC_CACHE=cache %t
// RUN: %gpu env KERNELC_CACHE=cache %t
// RUN: %emulated %t
#include "check.hpp"

#include <kernelc/detail/specialization.hpp>
#include <kernelc/device.hpp>
#include <kernelc/fast_math.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/occupancy.hpp>

#include <atomic>
#include <bit>
#include <cmath>

namespace gpu = kernelc;

/// Takes long enough to be timed.
unsigned churn(unsigned value, int rounds) {
  for (int round = 0; round < rounds; ++round)
    value = value * 1664525 + (value >> 13);
  return value;
}

unsigned digest(gpu::dim3 extents) { return (extents.x * 1009 + extents.y) * 1013 + extents.z; }

/// Adds, so that a thread that runs twice shows as well as one that does not run.
[[kernel]] void sees_its_place(int rounds, std::span<unsigned> out) {
  const gpu::dim3 grid = gpu::grid_dim(), size = gpu::block_dim(), block = gpu::block_idx(),
                  thread = gpu::thread_idx();
  const unsigned block_number = (block.z * grid.y + block.y) * grid.x + block.x;
  const unsigned number = ((block_number * size.z + thread.z) * size.y + thread.y) * size.x + thread.x;
  out[number] += churn(digest(grid) ^ 3 * digest(size) ^ 5 * digest(block) ^ 7 * digest(thread), rounds);
}

[[kernel]] void filter(int taps, std::span<const float> in, std::span<float> out) {
  const std::size_t i = gpu::global_id();
  if (i >= out.size())
    return;
  float sum = 0;
  for (int tap = 0; tap < taps; ++tap)
    sum += in[tap] * in[i + tap];
  out[i] += sum;
}

[[kernel]] void many_registers(int rounds, std::span<const float> in, std::span<float> out) {
  float state[56];
  for (int k = 0; k < 56; ++k)
    state[k] = in[gpu::global_id() + k];
  for (int round = 0; round < rounds; ++round)
    for (int k = 0; k < 56; ++k)
      state[k] = 0.5F * state[k] + 0.4F * state[(k + 7) % 56];
  out[gpu::global_id()] += std::sqrt(state[0]) / state[1];
}

/// With `taps` as a constant, the driver's compiler could work these functions out, and more exactly than the GPU.
[[kernel]] void approximates(int taps, std::span<const float> in, std::span<unsigned> out) {
  unsigned bits = 0;
  for (int tap = 0; tap < taps; ++tap)
    bits += std::bit_cast<unsigned>(in[gpu::global_id() + tap] * std::exp(0.3F * static_cast<float>(tap)));
  for (int k = 1; k <= 8; ++k)
    bits = 31 * bits + std::bit_cast<unsigned>(std::exp(0.13F * static_cast<float>(k * taps)));
  out[gpu::global_id()] += bits;
}

/// The same for a reciprocal.
[[kernel]] void divides(int taps, std::span<const float> in, std::span<float> out) {
  float sum = 0;
  for (int tap = 0; tap < taps; ++tap)
    sum += gpu::fast::divide(in[gpu::global_id() + tap], 0.0113F * static_cast<float>(taps + 7 * tap));
  out[gpu::global_id()] += sum;
}

/// Hangs unless all blocks run at once.
[[kernel]] void waits_for_all_blocks(int taps, std::span<const float> in, std::span<float> out) {
  float sum = 0;
  for (int tap = 0; tap < taps; ++tap)
    sum += in[tap] * in[gpu::global_id() + tap];
  out[gpu::global_id() + 1] += sum;
  if (gpu::thread_idx().x != 0)
    return;
  const std::atomic_ref arrived(out[0]);
  for (arrived += 1; arrived < static_cast<float>(gpu::grid_dim().x);) {
  }
}

template <class T, class Launch>
void check_until_settled(std::size_t count, Launch launch) {
  gpu::buffer<T> out(count);
  const auto run = [&] {
    gpu::mem_set(out.data(), 0, out.size_bytes());
    launch(out);
    gpu::detail::wait_for_specialization();
    return out.to_vector();
  };
  const std::vector<T> first = run();
  CHECK(first.back() != 0);
  std::uint64_t before = 0;
  int launches = 0;
  do {
    before = gpu::detail::launches_while_tuning();
    CHECK(run() == first);
    CHECK(++launches < 5000);
  } while (gpu::detail::launches_while_tuning() != before);
}

int main() {
  const bool is_gpu = gpu::current_device().kind() == gpu::device_kind::cuda;
  const int scale = is_gpu ? 40 : 1;
  for (const gpu::config shape :
       {gpu::config{{7, 3 * scale, 3}, {24, 4, 2}}, {{29 * scale}, 96}, {{5, scale}, {16, 16}}}) {
    const std::size_t threads = std::size_t{shape.grid.x} * shape.grid.y * shape.grid.z * shape.block.x *
                                shape.block.y * shape.block.z;
    check_until_settled<unsigned>(threads,
                                  [&](auto& out) { gpu::launch(sees_its_place, shape, 200 * scale, out); });
  }

  const std::size_t count = 7680 * scale;
  std::vector<float> values(2 * count + 100'000);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = 1 / static_cast<float>(1 + i % 977);
  const gpu::buffer<float> in(values);
  check_until_settled<float>(
      count - 5, [&](auto& out) { gpu::launch(filter, gpu::cover(count - 5), 25 * scale + 1, in, out); });
  check_until_settled<float>(
      count, [&](auto& out) { gpu::launch(many_registers, gpu::cover(count), 3 * scale, in, out); });
  check_until_settled<unsigned>(count,
                                [&](auto& out) { gpu::launch(approximates, gpu::cover(count), 7, in, out); });
  check_until_settled<float>(count, [&](auto& out) { gpu::launch(divides, gpu::cover(count), 13, in, out); });
  const std::size_t columns = 77 * scale;
  check_until_settled<float>(99 * columns, [&](auto& out) {
    gpu::parallel_for({99, columns}, [&](std::size_t row, std::size_t column) {
      for (std::size_t k = 0; k < columns / 3; ++k)
        out[row * columns + column] += in[row + k] * in[k * 99 + column];
    });
  });
  if (is_gpu) {
    const int blocks = gpu::occupancy(waits_for_all_blocks, 128).blocks_per_device;
    check_until_settled<float>(
        128 * blocks + 1, [&](auto& out) { gpu::launch(waits_for_all_blocks, {blocks, 128}, 500, in, out); });
  }
}
