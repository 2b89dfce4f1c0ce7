// Device code takes the default version of a function that the host chooses by its processor.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

[[gnu::target_clones("avx2", "default")]] int doubled(int x) { return 2 * x; }
[[gnu::target("avx2")]] static int lanes() { return 8; }
[[gnu::target("default")]] static int lanes() { return 1; }

int main() {
  int value = 20;
  kernelc::parallel_for(1, [&](std::size_t) { value = doubled(value) + lanes(); });
  CHECK_EQ(value, 41);
}
