// The checking mode tests the tuned entry's assumption that its pointers are apart. A span that is indexed past its
// end breaks it just as a fault in the analysis would.
// UNSUPPORTED: bundle
// RUN: %kernelc %s -o %t
// RUN: %emulated %t
// RUN: not --crash %emulated %t beyond 2>&1 | FileCheck %s
// CHECK: the same memory through two pointers
#include <kernelc/kernelc.hpp>

#include <span>

[[kernel]] void copy(std::span<const int> from, std::span<int> to, int position) {
  to[0] = from.data()[position];
}

int main(int count, char**) {
  auto values = kernelc::buffer<int>::zeros(8);
  const std::span all(values.data(), 8);
  kernelc::launch(copy, {.grid = 1, .block = 1}, all.first(4), all.last(4), count == 1 ? 3 : 4);
}
