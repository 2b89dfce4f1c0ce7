// The host's OpenMP is Clang's own, in a file with kernels and in one without.
// UNSUPPORTED: bundle
// RUN: %kernelc -fopenmp %s -o %t
// RUN: %run %t
// RUN: %kernelc -fopenmp -DNO_KERNELS -O2 %s -o %t.plain && %t.plain
// RUN: %kernelc -fopenmp-simd -DSIMD_ONLY %s -o %t.simd
// RUN: %run %t.simd
#include <cassert>
#include <cstddef>
#include <omp.h>

#ifndef NO_KERNELS
#include <kernelc/parallel_for.hpp>
#endif

int own = 3;
#pragma omp threadprivate(own)

#pragma omp declare simd
int doubled(int value) { return 2 * value; }

int sum_of_doubles(int count) {
  int sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; ++i)
    sum += doubled(i);
  return sum;
}

int main() {
  int threads = 0;
  int sums[4] = {};
#pragma omp parallel num_threads(4) copyin(own) reduction(+ : threads)
  {
    const int count = ++own;
    threads += count / 4;
#pragma omp for
    for (int& sum : sums) {
#ifdef NO_KERNELS
      sum = sum_of_doubles(count);
#else
      kernelc::parallel_for(1, [&](std::size_t) { sum = sum_of_doubles(count); });
#endif
    }
  }
  for (const int sum : sums)
    assert(sum == 12);
#ifdef SIMD_ONLY
  assert(threads == 1);
#else
  assert(threads == 4 && omp_get_num_procs() > 0);
#endif
}
