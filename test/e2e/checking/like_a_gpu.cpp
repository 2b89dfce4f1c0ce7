// The checking mode repeats launches from memos, and has poison wherever a GPU would have been sent nothing.
// RUN: %kernelc %s -o %t
// RUN: %emulated KERNELC_TRACE=%t.json %t | FileCheck %s --check-prefix=POISON
// RUN: FileCheck %s --check-prefix=MEMO --input-file %t.json
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cstdio>
#include <span>
#include <vector>

namespace gpu = kernelc;

[[kernel]] void add(std::span<int> total, int amount) { total[0] += amount; }

[[kernel]] void peek(std::span<unsigned> output, unsigned& found) { found = output[1]++; }

int main() {
  // MEMO: "name":"add"{{.*}}"memo":false
  // MEMO-COUNT-2: "name":"add"{{.*}}"memo":true
  gpu::stream queue;
  gpu::buffer<int> total(std::vector{0});
  for (const int amount : {1, 20, 300})
    gpu::launch_async(queue, add, {}, total, amount);
  queue.synchronize();
  CHECK_EQ(total.to_vector()[0], 321);

  // POISON: sent: 7
  // POISON: not sent: a5a5a5a5
  std::vector<unsigned> output(4, 7);
  unsigned found = 0;
  gpu::launch(peek, {}, output, found);
  std::printf("sent: %x\n", found);
  gpu::launch(peek, {}, gpu::out(output), found);
  std::printf("not sent: %x\n", found);
}
