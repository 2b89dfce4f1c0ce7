// Unrolled loops and coarsened blocks, at every remainder and at the limits of their index types.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <climits>
#include <kernelc/kernelc.hpp>
#include <numeric>
#include <span>
#include <vector>
namespace gpu = kernelc;

// The order of the terms matters, so a skipped, repeated or moved iteration shows.
template <class Index>
unsigned fold(std::span<const unsigned> data, Index first, Index bound, Index step) {
  unsigned hash = 1;
  for (Index i = first; i < bound; i += step)
    hash = (hash * 31) + data[static_cast<std::size_t>(i) % 256];
  for (const unsigned value : data.first(static_cast<std::size_t>(bound) % 64))
    hash = value % 3 == 0 ? hash * 7 : hash + data[value % 256];
  for (Index i = first; i < bound; i += step) {
    hash = (hash * 33) + static_cast<unsigned>(i);
    if (hash % 64 == 0)
      return hash + static_cast<unsigned>(i);
  }
  return hash;
}

template <class Index>
void check_loops(Index first) {
  std::vector<unsigned> data(256);
  std::iota(data.begin(), data.end(), 5U);
  std::vector<unsigned> got(3000);
  const auto run = [&](std::size_t t) {
    return fold<Index>(data, first + 2, first + static_cast<Index>(t % 300),
                       static_cast<Index>(1 + (t / 300)));
  };
  gpu::parallel_for(got.size(), [&](std::size_t t) { got[t] = run(t); });
  for (std::size_t t = 0; t < got.size(); ++t)
    CHECK_EQ(got[t], run(t));
}

[[kernel]] void fold_rows(int width, int skip, std::span<const unsigned> matrix, std::span<unsigned> hashes) {
  const int row = static_cast<int>(gpu::global_id());
  for (int k = 0; k < width; ++k)
    hashes[row] = (hashes[row] * 31) + matrix[skip + (row * width) + k];
}

void check_rows(int width, int skip) {
  std::vector<unsigned> matrix(skip + (32 * width));
  std::iota(matrix.begin(), matrix.end(), 1U);
  std::vector<unsigned> expected(32);
  for (int i = 0; i < 32 * width; ++i)
    expected[i / width] = (expected[i / width] * 31) + matrix[skip + i];
  std::vector<unsigned> got(32);
  gpu::launch(fold_rows, {.grid = 1, .block = 32}, width, skip, matrix, got);
  CHECK(got == expected);
}

[[kernel]] void stamp(unsigned width, std::span<unsigned> cells) {
  const std::size_t x = gpu::global_id();
  if (x >= width)
    return;
  unsigned& cell = cells[(gpu::block_idx().y * width) + x];
  if (cell % 1000 != 999)
    cell += gpu::block_idx().x + gpu::grid_dim().x;
}

void check_blocks(unsigned width, unsigned rows) {
  std::vector<unsigned> cells(std::size_t{width} * rows);
  std::iota(cells.begin(), cells.end(), 0U);
  const unsigned blocks = (width + 95) / 96;
  gpu::launch(stamp, {.grid = {blocks, rows}, .block = 96}, width, cells);
  for (unsigned i = 0; i < cells.size(); ++i)
    CHECK_EQ(cells[i], i % 1000 == 999 ? i : i + (i % width / 96) + blocks);
}

int main() {
  check_loops<int>(-150);
  check_loops<int>(INT_MAX - 310);
  check_loops<unsigned>(UINT_MAX - 310);
  check_loops<std::size_t>(SIZE_MAX - 310);
  for (int width = 1; width < 70; ++width)
    check_rows(width, width % 3 == 0 ? 1 : 4);
  check_blocks(1000, 1);
  check_blocks(4'000'001, 1);
  check_blocks(96 * 7, 6000);
  check_blocks(96 * 3, 12000);
}
