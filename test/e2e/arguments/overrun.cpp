// On the CPU device, AddressSanitizer sees an overrun from one argument into the next.
// UNSUPPORTED: bundle
// RUN: %kernelc -g -fsanitize=address %s -o %t
// RUN: not %cpu %t 2>&1 | FileCheck %s
#include <kernelc/kernelc.hpp>

#include <vector>

[[kernel]] void shift(std::vector<int>& a, std::vector<int>& b) {
  // CHECK: AddressSanitizer
  // CHECK: overrun.cpp:[[@LINE+1]]
  a[kernelc::global_id() + 1] = b[kernelc::global_id()]++;
}

int main() {
  std::vector<int> a(5), b(5);
  kernelc::launch(shift, {.grid = 1, .block = 5}, a, b);
}
