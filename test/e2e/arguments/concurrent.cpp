// Host threads launch at once on what none of them changes: a const resident, and a static's one construction.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace gpu = kernelc;

namespace {

const gpu::config one_thread{.grid = 1, .block = 1};
using names = std::map<int, std::string>;

int constructions = 0;

std::size_t from_static() {
  static const std::vector<int> table(++constructions + 2);
  return table.size();
}

[[kernel]] void repeat(const names& all, std::string& out) {
  out = all.at(1) + std::string(from_static(), '!');
}
[[kernel]] void repeat_owned(const std::unique_ptr<names>& all, std::string& out) {
  out = all->at(1) + all->at(1);
}
[[kernel]] void measure(const names& all, std::span<std::size_t> size) {
  const names copy = all; // NOLINT(performance-unnecessary-copy-initialization): uses the heap.
  size[0] = copy.at(1).size();
}
[[kernel]] void extend(const std::unique_ptr<names>& all) { (*all)[2].assign(40, 'x'); }

} // namespace

int main() {
  const std::string text(20, 'a');
  const gpu::resident kept(names{{1, text}});
  const gpu::resident owned(std::make_unique<names>(names{{1, text}}));
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i)
    threads.emplace_back([&] {
      for (int round = 0; round < 10; ++round) {
        std::string out;
        gpu::launch(repeat, one_thread, kept, out);
        CHECK(out == text + "!!!");
        gpu::launch(repeat_owned, one_thread, owned, out);
        CHECK(out == text + text && kept.get().size() == 1);
      }
    });
  threads.clear();
  CHECK_EQ(constructions, 1);

  gpu::buffer<std::size_t> size(1);
  const std::uint64_t received = gpu::stats().bytes_from_device;
  gpu::launch_async(gpu::current_stream(), measure, one_thread, kept, size);
  gpu::current_stream().synchronize();
  CHECK_EQ(gpu::stats().bytes_from_device, received);
  CHECK_EQ(size.to_vector()[0], 20);

  // const is shallow.
  gpu::launch(extend, one_thread, owned);
  CHECK(owned.get()->at(2) == std::string(40, 'x'));
}
