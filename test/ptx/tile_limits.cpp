// Where sm_90a has to do without `wgmma`, and where it need not.
// RUN: %kernelc -O1 %s --emit=ptx --gpu-arch=sm_90a -o - | FileCheck %s

#include <kernelc/tiles.hpp>

namespace gpu = kernelc;
using gpu::half, gpu::matrix_view;

// Each of 1024 threads has 64 registers, in which NVIDIA's assembler cannot fit a `wgmma` of 80 columns.
// CHECK-LABEL: .entry too_many_sums(
// CHECK-NOT: wgmma
// CHECK: mma.sync
// CHECK-NOT: wgmma
[[kernel]] void too_many_sums(matrix_view<const half> b, matrix_view<float> c) {
  [[shared]] gpu::shared_tile<half, 16, 80> right;
  gpu::tile<float, 512, 80> sum;
  right.load(b, 0, 0);
  sum.add_product(gpu::tile<half, 512, 16>(1), right);
  sum.reduce_rows([](float x, float y) { return x + y; }).store(c, 0, 0);
}

// Nothing would notice a thread that this view has failed before the product.
// CHECK-LABEL: .entry view_before_product(
// CHECK-NOT: wgmma
// CHECK: mma.sync
// CHECK-NOT: wgmma
[[kernel]] void view_before_product(matrix_view<const half> b, std::span<float> c) {
  [[shared]] gpu::shared_tile<half, 16, 16> right;
  gpu::tile<float, 64, 16> sum;
  right.load(b, 0, 0);
  matrix_view(c, 1, gpu::thread_idx().x + 1)(0, 0) = 0;
  sum.add_product(gpu::tile<half, 64, 16>(1), right);
  sum.store(matrix_view(c, 64, 16), 0, 0);
}

// A loop counts its threads when it starts.
// CHECK-LABEL: .entry view_between_loops(
// CHECK: wgmma
[[kernel]] void view_between_loops(std::span<const half> b, matrix_view<float> c, int rounds) {
  gpu::tile<float, 64, 16> sum;
  for (int round = 0; round < rounds; ++round)
    gpu::for_each_tile(gpu::down<16, 16>(matrix_view(b, round, 16), 0),
                       [&](const auto& right) { sum.add_product(gpu::tile<half, 64, 16>(1), right); });
  sum.store(c, 0, 0);
}
