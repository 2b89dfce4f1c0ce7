// Runs a generated kernel body on a grid large enough for merged entries, and some of its blocks on the host.
#pragma once

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <array>
#include <cstdint>
#include <cstdio>
#include <span>
#include <vector>

using u32 = std::uint32_t;

inline constexpr unsigned block_threads = 256;

/// What a body sees. `x` and `y` are the thread's place in the grid, and `t` that in its block.
struct place {
  int x, y;
  unsigned t;
  int count, step;
  std::span<const u32> a;
  const u32* neighbours; ///< What the block's threads had after the last round.
};

using body = u32(const place&, u32);

template <bool IsFlat>
place locate(kernelc::dim3 block, kernelc::dim3 size, kernelc::dim3 thread) {
  place found{};
  found.x = static_cast<int>((block.x * size.x) + thread.x);
  found.y = IsFlat ? 0 : static_cast<int>((block.y * size.y) + thread.y);
  found.t = IsFlat ? thread.x : (thread.y * size.x) + thread.x;
  return found;
}

template <body Body, bool IsFlat, bool Meets>
[[kernel]] void run(int width, int height, int count, int step, std::span<const u32> a, std::span<u32> out) {
  place here = locate<IsFlat>(kernelc::block_idx(), kernelc::block_dim(), kernelc::thread_idx());
  here = {here.x, here.y, here.t, count, step, a, a.data()};
  const bool is_inside = here.x < width && here.y < height;
  if constexpr (Meets) {
    [[shared]] u32 values[block_threads];
    here.neighbours = values;
    u32 value = here.x;
    for (int round = 0; round < step; ++round) {
      values[here.t] = value;
      kernelc::sync_threads();
      value = Body(here, value);
      kernelc::sync_threads();
    }
    if (is_inside)
      out[(here.y * width) + here.x] = value;
  } else if (is_inside) {
    out[(here.y * width) + here.x] = Body(here, here.x);
  }
}

template <body Body, bool IsFlat, bool Meets>
bool block_agrees(kernelc::dim3 block, kernelc::dim3 size, kernelc::dim3 extent, place given,
                  std::span<const u32> got) {
  std::array<place, block_threads> threads{};
  std::array<u32, block_threads> values{};
  for (unsigned t = 0; t < block_threads; ++t) {
    const place found = locate<IsFlat>(block, size, {t % size.x, t / size.x});
    threads[t] = {found.x, found.y, t, given.count, given.step, given.a, given.a.data()};
    values[t] = found.x;
  }
  for (int round = 0; round < (Meets ? given.step : 1); ++round) {
    const auto before = values;
    for (place here : threads) {
      here.neighbours = Meets ? before.data() : here.neighbours;
      values[here.t] = Body(here, before[here.t]);
    }
  }
  for (const place& here : threads)
    if (unsigned(here.x) < extent.x && unsigned(here.y) < extent.y &&
        got[(here.y * extent.x) + here.x] != values[here.t])
      return false;
  return true;
}

inline std::vector<u32> scattered(std::size_t size) {
  std::vector<u32> values(size);
  for (u32 i = 0; i < size; ++i)
    values[i] = (i * 0x9e3779b9) >> 7;
  return values;
}

template <body Body, bool IsFlat, bool Meets>
bool agrees(int seed) {
  static const unsigned side = kernelc::current_device().kind() == kernelc::device_kind::cuda ? 771 : 35;
  static const std::vector<u32> a = scattered((side * side) + 100'000);
  const kernelc::dim3 extent = IsFlat ? kernelc::dim3(side * side) : kernelc::dim3(side, side);
  const kernelc::dim3 size = IsFlat ? kernelc::dim3(block_threads) : kernelc::dim3(32, 8);
  const kernelc::config shape = kernelc::cover({extent.x, extent.y}, size);
  std::vector<u32> got(std::size_t{side} * side);
  for (const int count : {0, 1, 2, 7, 20, 31, 40}) {
    const int step = 1 + (count % 3);
    kernelc::launch(run<Body, IsFlat, Meets>, shape, extent.x, extent.y, count, step, a, got);
    for (const kernelc::dim3 block :
         {{0, 0}, {1, shape.grid.y / 2}, kernelc::dim3(shape.grid.x - 1, shape.grid.y - 1)})
      if (!block_agrees<Body, IsFlat, Meets>(block, size, extent, {0, 0, 0, count, step, a, nullptr}, got)) {
        std::printf("program %d differs in block (%u, %u) with a count of %d\n", seed, block.x, block.y,
                    count);
        return false;
      }
  }
  return true;
}
