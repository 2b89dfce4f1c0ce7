// Standard C++17 under --stdpar: what runs on the device, what runs on the host instead, and what says so. The
// stand-in for TBB's header would stop the build if anything included it.
// RUN: mkdir tbb && echo '#error TBB is not needed' > tbb/tbb.h
// RUN: %kernelc --stdpar -std=c++17 -Wall -Werror -I. %s -o %t 2> messages
// RUN: FileCheck %s < messages && test $(grep -c warning: messages) = 4
// RUN: %run env KERNELC_HEAP=1M %t 2>&1 | FileCheck %s --check-prefix=LAUNCH --implicit-check-not='runs on'
#include "check.hpp"

#include <algorithm>

/// This sees only <algorithm>.
template <class Policy, class Range>
void sort_all(Policy&& policy, Range& range) {
  std::sort(policy, range.begin(), range.end());
}

#include <atomic>
#include <execution>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include <kernelc/stats.hpp>

using std::execution::par;
static_assert(std::is_execution_policy_v<std::execution::parallel_policy> &&
              !std::is_execution_policy_v<int>);

std::uint64_t launches_of(const std::function<void()>& work) {
  const std::uint64_t before = kernelc::stats().launches;
  work();
  return kernelc::stats().launches - before;
}

void test_where_calls_run() {
  std::vector<int> few = {3, 1, 2};
  CHECK_EQ(launches_of([&] { std::for_each(par, few.begin(), few.end(), [](int& x) { x *= 2; }); }), 1);
  CHECK_EQ(launches_of([&] { sort_all(par, few); }), 0);
  CHECK_EQ(
      launches_of([&] { std::for_each(std::execution::seq, few.begin(), few.end(), [](int& x) { ++x; }); }),
      0);
  CHECK(few == std::vector<int>{3, 5, 7});

  std::vector<int> many(50'000);
  std::iota(many.rbegin(), many.rend(), 0);
  long sum = 0;
  CHECK_EQ(
      launches_of([&] { sum = std::reduce(std::execution::par_unseq, many.begin() + 1, many.end(), 0L); }),
      0);
  CHECK_EQ(launches_of([&] { sum -= std::reduce(std::execution::par_unseq, many.begin(), many.end(), 0L); }),
           1);
  CHECK_EQ(sum, -49'999);
  CHECK_EQ(launches_of([&] { sort_all(par, many); }), 1);
  CHECK(std::is_sorted(many.begin(), many.end()));
}

/// --stdpar implies --track-memory, so a pointer brings its block, and the block stays.
void test_tracking() {
  constexpr int count = 100'000;
  const std::unique_ptr<int[]> numbers(new int[count]);
  int* const first = numbers.get();
  const kernelc::statistics before = kernelc::stats();
  std::fill_n(par, first, count, 3);
  std::for_each_n(par, first, count, [first](int& x) { x -= static_cast<int>(&x - first); });
  std::sort(par, first, first + count);
  CHECK(kernelc::stats().bytes_to_device - before.bytes_to_device < 1000);
  CHECK_EQ(kernelc::stats().bytes_from_device, before.bytes_from_device);
  CHECK(first[0] == 4 - count && first[count - 1] == 3);
  CHECK_THROWS(std::runtime_error, "the output is too short", std::fill_n(par, first + 1, count, 0));

  // Elements that a failed call did not reach keep their values.
  std::vector<int> out(count, 777);
  CHECK_THROWS(std::runtime_error, "odd", std::transform(par, first, first + count, out.begin(), [](int x) {
                 return x % 2 == 0 ? 0 : throw std::runtime_error("odd");
               }));
  CHECK(std::all_of(out.begin(), out.end(), [](int x) { return x == 0 || x == 777; }));

  // What the kernel allocates cannot come back. Its changes to the block are undone before the host starts again.
  int* made = nullptr;
  // LAUNCH: kernelc: {{.*}}stdpar.cpp:[[@LINE+1]]: std::for_each_n runs on the host: {{.*}}made
  std::for_each_n(par, first, count, [&made](int& x) {
    if (x++ == 0)
      made = new int(7);
  });
  CHECK(first[0] == 5 - count && first[count - 1] == 4 && *std::unique_ptr<int>(made) == 7);
}

struct solver {
  std::FILE* log = stdout;
  std::vector<std::string> names = {"a", "b"};
  std::string suffix = "long enough to be allocated";

  void step() {
    std::for_each(par, names.begin(), names.end(),
                  [this](std::string& name) { name.append(suffix.size(), 'x'); });
  }
};

void test_unused_pointer() {
  solver whole;
  CHECK_EQ(launches_of([&] { whole.step(); }), 1);
  CHECK(whole.log == stdout && whole.names[1].size() == 1 + whole.suffix.size());
}

/// A kernel and a host thread each count in their own half of one small vector.
void test_other_thread() {
  std::vector<int> counts(2000);
  std::atomic<bool> is_done = false;
  int rounds = 0;
  std::thread other([&] {
    for (; !is_done; ++rounds)
      ++*static_cast<volatile int*>(&counts.back());
  });
  std::vector<int> indices = {0, 1, 998};
  for (int step = 0; step < 200; ++step)
    std::for_each(par, indices.begin(), indices.end(), [&counts](int i) { ++counts[i]; });
  is_done = true;
  other.join();
  CHECK(counts[998] == 200 && counts.back() == rounds);
}

/// Only a part of each array would travel.
void test_partial_arrays() {
  int numbers[4] = {0, 1, 5, 6};
  // LAUNCH: kernelc: {{.*}}stdpar.cpp:[[@LINE+1]]: std::for_each runs on the host: {{.*}}only a part may have
  std::for_each(par, numbers, numbers + 2, [all = &numbers[0]](int& x) { x = all[x + 2]; });
  CHECK(numbers[0] == 5 && numbers[1] == 6);

  std::vector<int> v(1000);
  int& first = v.front();
  const std::vector<int> indices = {3, 999};
  // LAUNCH: kernelc: {{.*}}stdpar.cpp:[[@LINE+1]]: std::for_each runs on the host: {{.*}}is used as an array
  std::for_each(par, indices.begin(), indices.end(), [&first](int i) { (&first)[i] = i; });
  CHECK_EQ(v.back(), 999);
}

void test_warnings() {
  std::list<int> list = {1, 2, 3};
  // CHECK-DAG: stdpar.cpp:[[@LINE+1]]:3: warning: this call runs on the host: its iterators are not random-access
  std::for_each(par, list.begin(), list.end(), [](int& x) { x *= 2; });
  CHECK_EQ(list.back(), 6);

  std::vector<int> v = {1, 2, 3};
  std::mutex mutex;
  int total = 0;
  const auto add = [&](int x) {
    const std::lock_guard<std::mutex> lock(mutex);
    total += x;
  };
  // CHECK-DAG: stdpar.cpp:[[@LINE+1]]:3: warning: this call runs on the host: {{.*}}mutex{{.*}} cannot travel
  std::for_each(par, v.begin(), v.end(), add);
  // CHECK-DAG: stdpar.cpp:[[@LINE+1]]:3: warning: this call runs on the host: {{.*}}mutex{{.*}} cannot travel
  std::for_each(par, v.begin() + 1, v.end(), add);
  CHECK_EQ(total, 11);

  // CHECK-DAG: stdpar.cpp:[[@LINE+1]]:{{[0-9]+}}: note: this is what the device cannot do
  const auto third = [](int x) { return static_cast<int>(x * 30 / 3.0L); };
  // CHECK-DAG: stdpar.cpp:[[@LINE+1]]:3: warning: this call runs on the host: 'long double' and
  std::transform(par, v.begin(), v.end(), v.begin(), third);
  CHECK(v == std::vector<int>{10, 20, 30});
}

/// Nothing says how far a pointer into the stack may be followed.
void test_launch_that_cannot() {
  const int table[] = {5, 6, 7};
  std::vector<int> v = {0, 1, 2};
  for (int round = 0; round < 2; ++round)
    // LAUNCH: kernelc: {{.*}}stdpar.cpp:[[@LINE+1]]: std::for_each runs on the host: {{.*}}pointer
    std::for_each(par, v.begin(), v.end(), [pointer = &table[0]](int& x) { x += pointer[x % 3]; });
  CHECK(v == std::vector<int>{12, 13, 14});

  std::vector<std::size_t> sizes(20'000, 1);
  std::vector<std::size_t> out(sizes.size());
  sizes.back() = 2'000'000;
  const auto last_of = [](std::size_t size) { return std::string(size, 'a').rfind('a'); };
  // LAUNCH: kernelc: {{.*}}stdpar.cpp:[[@LINE+1]]: std::transform runs on the host: {{.*}}heap is exhausted
  std::transform(par, sizes.begin(), sizes.end(), out.begin(), last_of);
  CHECK(out.front() == 0 && out.back() == 1'999'999);
}

int main() {
  test_where_calls_run();
  test_tracking();
  test_unused_pointer();
  test_other_thread();
  test_partial_arrays();
  test_warnings();
  test_launch_that_cannot();
  CHECK((std::is_same_v<decltype(u8' '), char>)); // As in C++17.
}
