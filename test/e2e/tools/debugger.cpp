// On the CPU device, gdb stops inside a kernel and shows its variables.
// REQUIRES: gdb
// RUN: %kernelc -g %s -o %t
// RUN: printf 'break debugger.cpp:16 if i == 5\nrun\nprint square\nprint offset\nbacktrace\n' > %t.gdb
// RUN: %cpu gdb -nx -batch -x %t.gdb %t 2>&1 | FileCheck %s

#include <kernelc/kernelc.hpp>

#include <vector>

// CHECK: $1 = 25
// CHECK: $2 = 100
// CHECK: squares {{.*}}debugger.cpp:16
[[kernel]] void squares(int offset, std::vector<int>& out) {
  const int i = static_cast<int>(kernelc::global_id()), square = i * i;
  out[i] = square + offset;
}

int main() {
  std::vector<int> out(8);
  kernelc::launch(squares, kernelc::cover(8, 8), 100, out);
}
