// A resident is sent once, and outlasts the heap and the arguments of the kernels that change it.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <map>
#include <string>
#include <vector>

namespace gpu = kernelc;

namespace {

const gpu::config one_thread{.grid = 1, .block = 1};
using rows = std::vector<std::vector<int>>;

[[kernel]] void add(const std::vector<int>& from, std::vector<int>& to) {
  if (const std::size_t i = gpu::global_id(); i < to.size())
    to[i] += from[i];
}

[[kernel]] void bump(rows& table) {
  for (int& cell : table[gpu::global_id()])
    ++cell;
}

void launches_move_nothing() {
  const gpu::resident ones(std::vector<int>(1000, 1));
  gpu::resident sums(std::vector<int>(1000, 0));
  gpu::resident table(rows{{1}, {}, {2, 3}});
  // Their stores are as wide as a pointer's.
  gpu::resident wide(std::vector<long>(8, 3)), wider(std::vector<long>(8));
  gpu::resident wide_rows(std::vector<std::vector<long>>(8, {1}));
  const gpu::stream queue;
  const gpu::statistics before = gpu::stats();
  for (int i = 0; i < 5; ++i) {
    gpu::launch(add, gpu::cover(1000), ones, sums);
    gpu::launch_async(queue, bump, {.grid = 1, .block = 3}, table);
  }
  gpu::launch(add, gpu::cover(1000), sums, sums);
  gpu::parallel_for(1000, [&](std::size_t i) { (*sums)[i] += (*ones)[i]; });
  gpu::parallel_for(8, [&](std::size_t i) { (*wider)[i] = (*wide)[i]; });
  gpu::parallel_for(8, [&](std::size_t i) { (*wide_rows)[i][0] += (*wider)[i]; });
  queue.synchronize();
  CHECK_EQ(gpu::stats().transfers, before.transfers);
  CHECK(sums.get() == std::vector<int>(1000, 11));
  CHECK_EQ(wide_rows.get()[7][0], 4);
  CHECK(table.get() == rows{{6}, {}, {7, 8}});
}

[[kernel]] void shrink(std::vector<int>& values) { values.pop_back(); }
[[kernel]] void append(std::vector<int>& values, int value) { values.push_back(value); }
[[kernel]] void exchange(std::vector<int>& a, std::vector<int>& b) { a.swap(b); }

void storage_changes_hands() {
  gpu::resident values(std::vector<int>{1, 2});
  gpu::launch(shrink, one_thread, values);
  std::vector<int> host{10, 20};
  gpu::launch(add, gpu::cover(2), host, values);
  CHECK(values.get() == std::vector{11});

  for (int i = 0; i < 3; ++i)
    gpu::launch_async(gpu::current_stream(), append, one_thread, values, i);
  gpu::launch(exchange, one_thread, values, host);
  CHECK(host == std::vector{11, 0, 1, 2} && values.get() == std::vector{10, 20});

  gpu::resident other(std::vector<int>{7});
  gpu::launch(exchange, one_thread, values, other);
  values = gpu::resident(std::vector<int>{});
  gpu::launch(append, one_thread, values, 5);
  CHECK(other.get() == std::vector{10, 20} && values.get() == std::vector{5});

  const gpu::resident taken = std::move(other);
  CHECK_THROWS(gpu::marshal_error, "moved from", gpu::launch(shrink, one_thread, other));
}

struct dictionary {
  std::map<std::string, int> words;
  int hits = 0;
  int* counter = &hits;
};

void a_copy_points_to_itself() {
  const dictionary original{{{"one", 1}, {"two", 2}}};
  gpu::resident kept(original);
  gpu::parallel_for(10, [&](std::size_t) { gpu::atomic_add(*kept->counter, kept->words.at("two")); });
  const dictionary copy = kept.get();
  CHECK(copy.hits == 20 && copy.counter == &copy.hits && copy.words == original.words && original.hits == 0);
}

[[kernel]] void add_size(const std::vector<int>& values, std::span<std::size_t> total) {
  total[0] += values.size();
}

void a_replay_changes_what_launches_see() {
  gpu::resident values(std::vector<int>(5));
  auto total = gpu::buffer<std::size_t>::zeros(1);
  const gpu::graph step([&] { gpu::launch(shrink, one_thread, values); });
  for (int i = 0; i < 2; ++i) {
    step.run();
    gpu::launch(add_size, one_thread, values, total);
  }
  CHECK_EQ(total.to_vector()[0], 4 + 3);
}

[[kernel]] void half_done(std::vector<int>& values) {
  values[0] = 1;
  values.at(values.size()) = 2;
}

void a_failure_does_not_pass_for_a_result() {
  gpu::resident values(std::vector<int>(5));
  gpu::launch_async(gpu::current_stream(), half_done, one_thread, values);
  CHECK_THROWS(gpu::kernel_error, "half_done", values.get());
}

} // namespace

int main() {
  a_replay_changes_what_launches_see();
  a_failure_does_not_pass_for_a_result();
  launches_move_nothing();
  storage_changes_hands();
  a_copy_points_to_itself();
}
