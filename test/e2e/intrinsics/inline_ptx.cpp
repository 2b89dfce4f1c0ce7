// Inline PTX with several results, vectors, in-out and immediate operands.
// RUN: %kernelc -O2 --gpu-arch=sm_75,sm_80 %s -o %t
// RUN: %run %t
#include <check.hpp>
#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/ptx.hpp>

#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

namespace gpu = kernelc;

struct results {
  unsigned low = 0, high = 0;
  float half_of = 0;
  short negated = 0;
  alignas(16) std::array<float, 4> loaded = {};
  int sum = 100;
  std::array<int, 2> swapped = {1, 2};
  int shifted = 0;
  int counted = 0, doubled = 0;
};

struct alignas(16) eight {
  std::array<float, 8> values = {0, 1, 2, 3, 4, 5, 6, 7};
};

[[kernel]] void every_form(std::uint64_t wide, int a, int b, const eight& in, results& out) {
  std::tie(out.low, out.high) = gpu::inline_ptx<std::pair<unsigned, unsigned>>("mov.b64 {%0, %1}, %2;", wide);
  std::tie(out.half_of, out.negated) = gpu::inline_ptx<std::tuple<float, short>>(
      "mul.f32 %0, %2, 0.5; neg.s16 %1, %3;", static_cast<float>(a), static_cast<short>(b));
  out.loaded = gpu::inline_ptx<std::array<float, 4>>("ld.v4.f32 %0, [%1 + %2];", &in, gpu::immediate(16));
  gpu::inline_ptx<void>("mad.lo.s32 %1, %0, %2, %1;", a, gpu::in_out(out.sum), b);
  gpu::inline_ptx<void>("{ .reg .b32 x, y; .reg .b64 z; mov.b64 z, %0; mov.b64 {x, y}, z; mov.b64 z, {y, x};"
                        "mov.b64 %0, z; }",
                        gpu::in_out(out.swapped));
  out.shifted = gpu::inline_ptx<int>("add.s%1 %0, %2, %3;", gpu::immediate(32), a, gpu::immediate(-5));

  // The first instruction of each writes before the second reads.
  int counter = a;
  for (int i = 0; i < b; ++i)
    counter = gpu::inline_ptx<int>("mov.b32 %0, 1; add.s32 %0, %0, %1;", counter);
  out.counted = counter;
  int both = a + b;
  gpu::inline_ptx<void>("add.s32 %0, %0, 1; add.s32 %0, %0, %1;", gpu::in_out(both), both);
  out.doubled = both;
}

[[kernel]] void ask_architecture(unsigned& number, unsigned& total) {
  number = gpu::gpu_architecture();
  // sm_75 has no such instruction.
  total = gpu::gpu_architecture() >= 80 ? gpu::inline_ptx<unsigned>("redux.sync.add.u32 %0, %1, 1;", 7U) : 7;
}

int main() {
  const auto card = gpu::current_device().properties();
  const bool is_gpu = card.kind == gpu::device_kind::cuda;
  unsigned number = 1;
  unsigned total = 0;
  gpu::launch(ask_architecture, {1, 1}, number, total);
  CHECK(number == (!is_gpu ? 0 : card.compute_major >= 8 ? 80 : 75));
  CHECK(total == 7);
  CHECK(gpu::gpu_architecture() == 0);

  results out;
  const auto run = [&] { gpu::launch(every_form, {1, 1}, 0x500000009ULL, 7, 3, eight{}, out); };
  if (!is_gpu) {
    CHECK_THROWS(gpu::kernel_error, "inline PTX runs only on a CUDA device", run());
    return 0;
  }
  run();
  CHECK(out.low == 9 && out.high == 5);
  CHECK(out.half_of == 3.5F && out.negated == -3);
  CHECK((out.loaded == std::array<float, 4>{4, 5, 6, 7}));
  CHECK(out.sum == 121);
  CHECK((out.swapped == std::array{2, 1}));
  CHECK(out.shifted == 2);
  CHECK(out.counted == 10 && out.doubled == 21);
}
