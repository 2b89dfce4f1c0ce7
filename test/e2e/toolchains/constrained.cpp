// g++ launches a constrained kernel template, given its declaration. g++ 14 changed the symbol of such a
// function, so kernelc defines both.
// RUN: %cxx -c %s -o main.o
// RUN: %kernelc -c %s -o kernels.o
// RUN: %cxx main.o kernels.o %runtime -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <concepts>
#include <span>
#include <vector>

template <std::floating_point T>
KERNELC_KERNEL void twice(std::span<T> x);

template <class T>
  requires std::integral<T>
T half(T x);

#ifdef __KERNELC__

template <std::floating_point T>
KERNELC_KERNEL void twice(std::span<T> x) {
  x[kernelc::global_id()] *= 2;
}
template void twice<float>(std::span<float>);

template <class T>
  requires std::integral<T>
T half(T x) {
  return x / 2;
}
template int half<int>(int);

#else

int main() {
  std::vector<float> x(4, 1);
  kernelc::launch(twice<float>, {.grid = 1, .block = 4}, x);
  CHECK(x[3] == 2);
  CHECK(half(6) == 3);
}

#endif
