// On the CPU device, AddressSanitizer catches a kernel that runs past the end of an argument.
// REQUIRES: sanitizers
// RUN: %kernelc -g %s %asan -o %t
// RUN: %cpu %t
// RUN: not %cpu %t past 2>&1 | FileCheck %s

#include <kernelc/kernelc.hpp>

#include <vector>

[[kernel]] void fill(std::vector<int>& first, std::vector<int>& second) {
  // CHECK: ERROR: AddressSanitizer
  // CHECK: WRITE of size 4
  // CHECK: overrun.cpp:[[@LINE+1]]
  first[kernelc::global_id()] = 1;
  second[0] = 2;
}

int main(int argc, char**) {
  std::vector<int> first(64), second(64);
  kernelc::launch(fill, {.grid = 1, .block = 63 + argc}, first, second);
}
