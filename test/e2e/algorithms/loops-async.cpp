// parallel_for_async enqueues loops of each rank in order, and refuses a capture that would have to come back.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <vector>

namespace gpu = kernelc;

int main() {
  const gpu::stream stream;
  gpu::buffer<int> cells(24);
  int* const cell = cells.data();
  std::vector<int> start(24, 100);
  gpu::parallel_for_async(stream, 24, [cell, &start](std::size_t i) { cell[i] = start[i]; });
  start.assign(24, 0); // It has been read.
  gpu::parallel_for_async(stream, {4, 6},
                          [cell](std::size_t row, std::size_t column) { cell[row * 6 + column] += row; });
  gpu::parallel_for_async(stream, {2, 3, 4}, [cell](std::size_t plane, std::size_t row, std::size_t column) {
    cell[plane * 12 + row * 4 + column] *= plane + 1;
  });
  CHECK_THROWS(gpu::marshal_error, "start",
               gpu::parallel_for_async(stream, 24, [&start](std::size_t i) { start[i] = 1; }));
  stream.synchronize();
  gpu::mem_copy(start.data(), cell, 24 * sizeof(int));
  for (int i = 0; i < 24; ++i)
    CHECK_EQ(start[i], (100 + i / 6) * (i / 12 + 1));
}
