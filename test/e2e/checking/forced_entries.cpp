// KERNELC_ENTRY chooses the entry, on an emulated GPU as on a real one, and all entries give the same results.
// RUN: %kernelc %s -o %t
// RUN: for entry in general tuned merged; do %emulated KERNELC_ENTRY=$entry KERNELC_TRACE=%t.json %t \
// RUN:   && FileCheck %s -DFORCED=$entry --input-file %t.json || exit; done
// RUN: for entry in general tuned merged; do %gpu env KERNELC_ENTRY=$entry KERNELC_TRACE=%t.json %t \
// RUN:   && FileCheck %s -DFORCED=$entry --input-file %t.json || exit; done
//
// The CPU device on its own has no merged entry.
// RUN: %cpu KERNELC_ENTRY=merged KERNELC_TRACE=%t.json %t
// RUN: FileCheck %s -DFORCED=tuned --input-file %t.json
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <numeric>
#include <span>
#include <vector>

namespace gpu = kernelc;

constexpr int count = 1000;

// Its merged entry runs four blocks in one.
[[kernel]] void doubles(std::span<const int> in, std::span<int> out) {
  if (const auto i = gpu::global_id(); i < out.size())
    out[i] = 2 * in[i];
}

// Its merged entry runs four threads in one.
[[kernel]] void ranks(std::span<const int> in, std::span<int> out) {
  const auto i = gpu::global_id();
  if (i >= out.size())
    return;
  int below = 0;
  for (const int other : in)
    below += other < static_cast<int>(i) ? 1 : 0;
  out[i] = below;
}

[[kernel]] void add_twice(const int* from, int* to) {
  *to += *from;
  *to += *from;
}

int main() {
  std::vector<int> in(count);
  std::vector<int> out(count);
  std::iota(in.begin(), in.end(), 0);

  // CHECK: "name":"doubles"{{.*}}"entry":"[[FORCED]]"
  gpu::launch(doubles, gpu::cover(count, 128), in, out);
  for (int i = 0; i < count; ++i)
    CHECK_EQ(out[i], 2 * i);

  // CHECK: "name":"ranks"{{.*}}"entry":"[[FORCED]]"
  gpu::launch(ranks, gpu::cover(count, 128), in, out);
  CHECK(out == in);

  // No entry is forced on arguments that break its assumptions.
  // CHECK: "name":"add_twice"{{.*}}"entry":"general"
  const gpu::buffer<int> both(std::vector{1});
  gpu::launch(add_twice, {}, both.data(), const_cast<int*>(both.data()));
  CHECK_EQ(both.to_vector()[0], 4);
}
