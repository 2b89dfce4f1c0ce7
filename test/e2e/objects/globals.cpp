// A global has one value, whichever side reads or writes it.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gpu = kernelc;

constexpr int primes[] = {2, 3, 5, 7};
const char* const names[] = {"zero", "one", "two", "three"};
struct ring_link {
  const ring_link* next;
  int value;
};
const ring_link ring[] = {{&ring[1], 10}, {&ring[0], 20}};

const int from_the_host = std::getenv("PATH") != nullptr ? 100 : 200;
const std::map<std::string, int> lookup = {{"zero", 0}, {"one", 1000}, {"two", 2000}, {"three", 3000}};

int scale = 1;
unsigned calls = 0;
std::vector<int> history;
struct settings {
  static inline double offset = 0;
};

int next_ticket() {
  static int ticket = 0;
  return gpu::atomic_add(ticket, 1);
}

const std::vector<int>& made_once() {
  static const std::vector<int> table = (gpu::atomic_add(calls, 1000), std::vector<int>(3, 1 + scale));
  return table;
}

[[kernel]] void read_tables(std::vector<int>& out) {
  const std::size_t i = gpu::global_id();
  out[i] = primes[i] + ring[i % 2].next->value + from_the_host + lookup.at(names[i]);
}

[[kernel]] void use_mutable(std::vector<double>& out) {
  const std::size_t i = gpu::global_id();
  out[i] = scale + settings::offset + made_once()[2];
  gpu::atomic_add(calls, 1);
  next_ticket();
  if (i == 0)
    history.push_back(scale);
}

struct material {
  float density;
};
const material steel{7.9F}, wood{0.6F}, cork{0.2F};
const material* const light[] = {&wood, &cork};
constexpr short steps[] = {1, 4, 9, 16};

void constants_are_the_hosts_objects() {
  std::vector<const material*> chosen{&steel, &cork, nullptr};
  const short& third = steps[2];
  std::vector<std::ptrdiff_t> seen(3);
  gpu::parallel_for(1, [&](std::size_t i) {
    seen[0] = chosen[0] == &steel && chosen[1] != &steel ? 1 : 0;
    seen[1] = chosen[1] == light[i + seen[0]] ? 1 : 0;
    seen[2] = &third - steps;
    chosen[2] = &steel;
  });
  CHECK(seen == std::vector<std::ptrdiff_t>{1, 1, 2} && chosen[2] == &steel);
}

int find_in_static(int key) {
  static const std::map<int, int> table{{1, 40}};
  return table.at(key);
}

[[kernel]] void only_reads(const std::shared_ptr<const int>& shared, int (&find)(int), std::span<int> out) {
  const std::shared_ptr<const int> copy = shared; // NOLINT(performance-unnecessary-copy-initialization)
  out[0] = find(1) + *copy;
}

void constants_need_not_come_back() {
  gpu::buffer<int> out(1);
  const auto two = std::make_shared<const int>(find_in_static(1) / 20);
  gpu::launch_async(gpu::current_stream(), only_reads, {}, two, find_in_static, out);
  CHECK(out.to_vector()[0] == 42 && two.use_count() == 1);
}

int main() {
  constants_need_not_come_back();
  constants_are_the_hosts_objects();
  std::vector<int> sums(4);
  gpu::launch(read_tables, gpu::cover(4, 4), sums);
  for (int i = 0; i < 4; ++i)
    CHECK_EQ(sums[i], primes[i] + (i % 2 == 0 ? 20 : 10) + from_the_host + 1000 * i);

  std::vector<double> out(128);
  gpu::launch(use_mutable, gpu::cover(128, 64), out);
  CHECK_EQ(out[127], 3.0);
  scale = 5;
  settings::offset = 0.5;
  gpu::launch(use_mutable, gpu::cover(128, 64), out);
  CHECK_EQ(out[127], 7.5);
  CHECK(made_once() == std::vector{2, 2, 2});
  CHECK_EQ(calls, 1256);
  CHECK_EQ(next_ticket(), 256);
  CHECK(history == std::vector{1, 5});
}
