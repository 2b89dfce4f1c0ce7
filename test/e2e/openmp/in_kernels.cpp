// In a function that a kernel calls, each directive means what it does in a team of one thread.
//
// The host's copies of these functions are optimised away, so this program needs no OpenMP runtime.
// RUN: %kernelc -O1 -fopenmp -Werror -c %s -o %t.o
// RUN: %kernelc %t.o -o %t
// RUN: %run %t
//
// The same checks hold for a real team of one on the host, and for the unoptimised code that a debugger gets.
// RUN: %if !bundle %{ %kernelc -g -fopenmp -DON_HOST_TOO %s -o %t.debug %}
// RUN: %cpu OMP_NUM_THREADS=1 OMP_THREAD_LIMIT=1 %t.debug
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cassert>
#include <cstddef>
#include <omp.h>
#include <stdexcept>
#include <vector>

namespace {

void check_loops(int n) {
  const int triangle = n * (n - 1) / 2;
  int sum = 5;
  int last = -1;
#pragma omp parallel for reduction(+ : sum) lastprivate(last)
  for (int i = 0; i < n; ++i) {
    sum += i;
    last = 2 * i;
  }
  assert(sum == 5 + triangle && last == 2 * (n - 1));

  long chunks = 0;
  unsigned order = 0;
#pragma omp parallel
  {
#pragma omp for schedule(static, 3) reduction(+ : chunks)
    for (std::size_t i = 0; i < static_cast<std::size_t>(n); ++i)
      chunks += static_cast<long>(i);
#pragma omp for schedule(static, 1) nowait
    for (int i = n - 1; i >= 0; --i)
      chunks += i;
#pragma omp barrier
#pragma omp for schedule(dynamic, 2) collapse(2) lastprivate(last)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < 3; ++j) {
        chunks += i;
        last = i + j;
      }
#pragma omp for schedule(guided) ordered
    for (unsigned i = 1; i < 4; ++i) {
#pragma omp ordered
      order = order * 10 + i;
    }
  }
  assert(chunks == 5L * triangle && last == n + 1 && order == 123);

  int step = 1;
  int largest = -1;
#pragma omp simd linear(step : 2) reduction(max : largest)
  for (int i = 0; i < n; ++i) {
    largest = step > largest ? step : largest;
    step += 2;
  }
  assert(largest == 2 * n - 1 && step == 2 * n + 1);

  sum = 0;
#pragma omp target teams distribute parallel for schedule(static, 2) reduction(+ : sum) map(tofrom : sum)
  for (int i = 0; i < n; ++i)
    sum += i;
  assert(sum == triangle);
}

struct tally {
  int value;
};
#pragma omp declare reduction(merge:tally : omp_out.value = omp_out.value * 100 + omp_in.value)              \
    initializer(omp_priv = {7})

void check_regions(int n) {
  int untouched = n;
  std::vector<int> copied = {n};
  tally merged{1};
  int seen = 0;
#pragma omp parallel private(untouched) firstprivate(copied) reduction(merge : merged) num_threads(4)
  {
    untouched = 1;
    copied[0] += untouched;
    ++merged.value;
    assert(omp_get_thread_num() == 0 && omp_get_num_threads() == 1 && !omp_in_parallel());
#pragma omp single copyprivate(untouched)
    seen += copied[0];
#pragma omp master
    seen += 100;
#pragma omp masked filter(1)
    seen = -1;
#pragma omp sections
    {
#pragma omp section
      seen += 1000;
#pragma omp section
      seen += 10000;
    }
#pragma omp flush
  }
  assert(untouched == n && copied[0] == n && merged.value == 108 && seen == 11101 + n);
#pragma omp parallel if (n < 0)
  seen = omp_get_max_threads();
  assert(seen == 1);
}

int fibonacci(int n) {
  if (n < 2)
    return n;
  int first = 0;
  int second = 0;
#pragma omp task shared(first) final(n < 4)
  first = fibonacci(n - 1);
#pragma omp task shared(second) if (n > 3)
  second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

struct counted {
  explicit counted(int& alive) : alive(&alive) { ++alive; }
  counted(const counted& other) : counted(*other.alive) {}
  ~counted() { --*alive; }
  int* alive;
};

void check_tasks(int n) {
  int alive = 0;
  int sum = 0;
  int last = 0;
  int parts = 0;
#pragma omp parallel
#pragma omp single
  {
    const counted original(alive);
#pragma omp task firstprivate(original) depend(out : sum)
    sum = *original.alive;
#pragma omp task untied
    {
      ++parts;
#pragma omp taskyield
      ++parts;
    }
#pragma omp taskwait
#pragma omp taskloop reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < n; ++i) {
      sum += i;
      last = i;
    }
  }
  assert(alive == 0 && sum == 2 + n * (n - 1) / 2 && last == n - 1 && parts == 2 && fibonacci(6) == 8);
}

void check_all(int n) {
  check_loops(n);
  check_regions(n);
  check_tasks(n);
}

struct totals {
  int atomic = 0;
  double halves = 0;
  long critical = 0;
  long nested = 0;
};

void contribute(totals& shared, long amount) {
#pragma omp atomic
  ++shared.atomic;
#pragma omp atomic update
  shared.halves += 0.5;
#pragma omp critical
  {
    if (amount < 0)
      throw std::range_error("inside a critical section");
    shared.critical += amount;
#pragma omp critical(inner)
    ++shared.nested;
  }
}

[[kernel]] void check_in_thread(int n, int& finished) {
  check_all(n + static_cast<int>(kernelc::global_id()));
#pragma omp atomic
  ++finished;
}

[[kernel]] void contribute_from_thread(totals& shared, long first) {
  contribute(shared, first + static_cast<long>(kernelc::global_id()));
}

} // namespace

int main() {
#ifdef ON_HOST_TOO
  check_all(10);
#endif
  int finished = 0;
  kernelc::launch(check_in_thread, {2, 20}, 1, finished);
  CHECK_EQ(finished, 40);

  // The threads of a launch exclude each other.
  totals shared;
  kernelc::launch(contribute_from_thread, {16, 128}, shared, 0);
  CHECK_EQ(shared.atomic, 2048);
  CHECK_EQ(shared.halves, 1024.0);
  CHECK_EQ(shared.critical, 2048 * 2047 / 2);
  CHECK_EQ(shared.nested, 2048);
  CHECK_THROWS(kernelc::kernel_error, "inside a critical section",
               kernelc::launch(contribute_from_thread, {16, 128}, shared, -1));
}
