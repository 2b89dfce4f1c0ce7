// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas %t.ptx

// CHECK: .entry kernel_function_name(
[[kernel]] void function_name() {}
// CHECK: .entry kernel_inlined_at(
[[kernel]] void inlined_at() {}
// CHECK: .entry kernel_A7(
[[kernel]] void A7() {} // NOLINT(readability-identifier-naming)

// Nor may a kernel's name clash with that of another's entry.
// CHECK-DAG: .entry twice_merged(
// CHECK-DAG: .entry twice_merged{{[0-9]+}}(
[[kernel]] void twice(float* x) { *x *= 2; }
[[kernel]] void twice_merged() {}
