// The host's options do not change the PTX, and -g adds only positions.
// RUN: %kernelc --emit=ptx %s -O0 -o %t.0
// RUN: %kernelc --emit=ptx %s -O3 -march=x86-64-v3 -fsanitize=address,undefined --coverage -fstack-protector-all -o %t.3
// RUN: diff %t.0 %t.3
// RUN: %kernelc --emit=ptx %s -g -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas %t.ptx
#include <cmath>
#include <span>

// CHECK: .target sm_75{{$}}
[[kernel]] void norms(std::span<const double> in, std::span<double> out) {
  for (std::size_t i = 0; i < out.size(); ++i)
    // CHECK: .loc {{[0-9]+}} [[@LINE+1]]
    out[i] = std::hypot(in[2 * i], in[(2 * i) + 1]) + (in[i] * 3);
}
// CHECK: .file {{.*}}host-flags.cpp
