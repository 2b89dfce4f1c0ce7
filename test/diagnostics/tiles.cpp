// A shape or type that tiles do not support is an error that lists those that they do.
// RUN: not %kernelc -fsyntax-only -ferror-limit=0 %s 2>&1 | FileCheck %s

#include <kernelc/tiles.hpp>

#include <string>

namespace gpu = kernelc;
using gpu::half, gpu::shared_tile, gpu::tile;

// CHECK-DAG: elements must be plain data of 1, 2, 4 or 8 bytes
auto of_strings = sizeof(tile<std::string, 16, 8>);
// CHECK-DAG: a tile can have 16, 32, 48, ... rows
auto odd_rows = sizeof(tile<float, 24, 8, 32>);
// CHECK-DAG: a tile can have 1 column, or 8, 16, 24, ... or 256
auto odd_columns = sizeof(tile<float, 16, 12>);
// CHECK-DAG: threads must be 32, 64, 96, ... or 1024, and a divisor of twice its rows
auto odd_threads = sizeof(tile<float, 16, 8, 64>);
// CHECK-DAG: a thread can hold at most 256 elements
auto too_large = sizeof(tile<float, 64, 256, 32>);
// CHECK-DAG: a tile in shared memory can have 8, 16, 24, ... or 256 rows
auto odd_shared_rows = sizeof(shared_tile<float, 4, 8>);
// CHECK-DAG: must fill a multiple of 32 bytes: 8 columns of float
auto odd_shared_columns = sizeof(shared_tile<half, 8, 8>);

void misuse(tile<float, 16, 16> sum, const shared_tile<half, 16, 16>& square, const shared_tile<half, 32, 16>& tall,
            const shared_tile<double, 16, 16>& doubles, gpu::matrix_view<const float> constant) {
  // CHECK-DAG: must both be half, bfloat16 or float, with a sum of float, or both std::int8_t
  sum.add_product(doubles, doubles);
  // CHECK-DAG: tf32 is for factors of float
  sum.add_product(square, square, gpu::tf32);
  // CHECK-DAG: a sum of M by N takes the product of a tile of M by K and one of K by N
  sum.add_product(square, tall);
  // CHECK-DAG: the right factor of a product must be a shared_tile
  sum.add_product(square, tile<half, 16, 16>());
  // CHECK-DAG: the other tiles of map must have the same rows and threads
  (void)sum.map([](float x, float y) { return x + y; }, tile<float, 16, 8>());
  // CHECK-DAG: stored only to a matrix whose elements can be written
  sum.store(constant, 0, 0);
  // CHECK-DAG: for_each_tile can have 1 to 8 stages
  gpu::for_each_tile<9>(gpu::down<8, 8>(constant, 0), [](const auto&) {});
}
