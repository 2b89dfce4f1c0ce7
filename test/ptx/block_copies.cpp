// A copy of run-time length is a loop of whole words, also when only one side's address space is known.
// RUN: %kernelc %s --emit=ptx -o %t.ptx && %ptxas %t.ptx && FileCheck %s < %t.ptx

#include <kernelc/kernelc.hpp>

#include <cstring>

[[gnu::noinline]] const double* either(const double* a, const double* b, int n) { return n % 2 == 0 ? a : b; }

// CHECK-LABEL: .entry move(
// CHECK: call
// CHECK: ld.b64
// CHECK: st.global.b64
// CHECK: ret;
[[kernel]] void move(double* to, const double* a, const double* b, int n) {
  std::memmove(to, either(a, b, n), n * sizeof(double));
}
