// RUN: %kernelc %s -o %t
// RUN: %run env KERNELC_TRACE=1 %t 2>&1 | FileCheck %s
// RUN: %cpu env KERNELC_TRACE=%t.json %t
// RUN: %python -m json.tool %t.json | FileCheck %s --check-prefix=JSON
// RUN: %cpu env KERNELC_TRACE=yes %t 2>&1 | FileCheck %s --check-prefix=BAD
#include <kernelc/kernelc.hpp>

#include <cstdio>
#include <vector>

template <char Mark>
[[kernel]] void copy(const std::vector<char>& from, std::vector<char>& to) {
  to[kernelc::global_id()] = from.at(kernelc::global_id()) == 0 ? Mark : 0;
}

int main() try {
  std::vector<char> from(4096), to(4096);
  // CHECK: kernelc: copy<'"'>: up 4096 bytes in {{.*}} ms, kernel {{.*}} ms, down 4096 bytes in {{.*}} ms (grid 16x1x1, block 256x1x1, tuned entry)
  // JSON: "name": "copy<'\"'>"
  // JSON: "name": "up"
  // JSON: "bytes": 4096
  // JSON: "name": "kernel"
  // JSON: "name": "down"
  kernelc::launch(copy<'"'>, kernelc::cover(4096), from, kernelc::out(to));

  // CHECK-NEXT: kernelc: copy<'"'>: {{.*}} general entry)
  kernelc::launch(copy<'"'>, kernelc::cover(4096), to, to);

  // CHECK-NEXT: kernelc: copy<'"'>: {{.*}} down 0 bytes {{.*}} failed)
  // JSON: "failed": true
  from.pop_back();
  kernelc::launch(copy<'"'>, kernelc::cover(4096), from, to);
} catch (const kernelc::error& failure) {
  // BAD: KERNELC_TRACE is 'yes'; it must be 0, 1 or the name of a .json file
  std::puts(failure.what());
}
