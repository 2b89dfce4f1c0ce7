// A kernel uses functions, tables, globals and classes of another file, however the two are linked.
// RUN: %kernelc -c %s -o main.o
// RUN: %kernelc -c -O2 %S/Inputs/shapes.cpp -o shapes.o
// RUN: %kernelc main.o shapes.o -o %t
// RUN: %run %t
// RUN: ar rc libshapes.a shapes.o && %kernelc main.o -L. -lshapes -o %t.archive
// RUN: %cpu %t.archive

// Without the other file, the device link names what is missing, and another linker fails too.
// RUN: not %kernelc main.o -o %t.missing 2>&1 | FileCheck %s
// RUN: test ! -e %t.missing
// RUN: not %cxx main.o shapes.o %runtime -o %t.unlinked 2>&1 | grep needs_device_link
#include "Inputs/shapes.hpp"
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <memory>

namespace {
int factor = 7;
int helper(int value) { return value + factor; }
} // namespace

[[kernel]] void combine(const std::unique_ptr<shape>& s, int (*f)(int), std::vector<int>& out) {
  const int i = static_cast<int>(kernelc::global_id());
  // CHECK: across_files.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'scaled(int)' is used in device code, but has no source
  out[i] = scaled(i) + helper(i) + primes[i] + offsets[i] + s->area() + f(i);
}

int main() {
  const std::unique_ptr<shape> ring(make_ring(5, 3));
  factor = 8;
  std::vector<int> out(4);
  kernelc::launch(combine, {.grid = 1, .block = 4}, ring, triple, out);
  for (int i = 0; i < 4; ++i)
    CHECK_EQ(out[i], (100 * i) + (i + 8) + primes[i] + 1000 + 16 + (3 * i));
}
